import { timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { ExtdError } from "@extd/protocol/errors";
import { isRecord } from "@extd/protocol/json";
import type { FastifyReply, FastifyRequest, onRequestHookHandler } from "fastify";
import type { Services } from "../services.ts";
import type { ConsoleAccess } from "./console-access.ts";
import { admitLimited } from "./grants.ts";
import type { Listeners } from "./listeners.ts";
import type { Tickets } from "./tickets.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** For a route that holds nothing private. Host and Origin are still checked. */
    credentials?: "none";
  }
}

interface Access {
  listeners: Listeners;
  token: string;
  tickets: Tickets;
  consoleAccess: ConsoleAccess;
}

/** The one check before every request and upgrade, whatever its route. On the socket, the folder's mode is the check. */
export function guard(services: Services, { listeners, token, tickets, consoleAccess }: Access): onRequestHookHandler {
  const expected = Buffer.from(token);

  // Any site can point a name of its own at 127.0.0.1, and would then count as the same origin.
  function checkHost({ headers: { host = "" } }: FastifyRequest): void {
    if (listeners.ownHosts.includes(host.toLowerCase())) return;
    const name = hostNameOf(host);
    // A container is reached by an address and a port that it does not know as its own.
    if (services.flags.listen && (name === "localhost" || isIP(name))) return;
    if (services.workspaces.userSettings().allowHosts.some((entry) => hostNameOf(entry) === name)) return;
    throw new ExtdError(
      "forbidden",
      `The Host "${host}" is not this daemon's.`,
      `Use ${listeners.url}, or add the name to allowHosts in your config.yml.`,
    );
  }

  function checkOrigin(origin: string, checkedHost = ""): void {
    if (origin === `http://${checkedHost.toLowerCase()}`) return;
    const allowed = [
      ...listeners.ownHosts.map((host) => `http://${host}`),
      ...services.workspaces.userSettings().allowOrigins,
    ];
    // Every sandboxed frame and local file has the origin "null".
    if (origin !== "null" && allowed.some((entry) => entry.replace(/\/$/, "").toLowerCase() === origin)) return;
    throw new ExtdError(
      "forbidden",
      `Pages from ${origin} may not use this daemon.`,
      `If you trust them, add the origin to allowOrigins in ${services.home.config}.`,
    );
  }

  function checkCredentials(request: FastifyRequest, bearer: string): void {
    const { headers, method, query, ws } = request;
    const given = Buffer.from(bearer);
    if (given.length === expected.length && timingSafeEqual(given, expected)) return;
    const { url, config } = request.routeOptions;
    if (url === "/v1/console/session") {
      if (consoleAccess.codes.redeem(bearer)) return;
      throw new ExtdError("unauthorized", "The code is used, expired or unknown.", "`extctl console` gives another.");
    }
    if ((config.credentials === "none" && !ws) || consoleAccess.isSession(bearer)) return;
    if (ws && method === "GET" && isRecord(query) && typeof query.ticket === "string") {
      if (tickets.redeem(query.ticket)) return;
      throw new ExtdError("unauthorized", "The ticket is used, expired or unknown.", "POST /v1/tickets gives another.");
    }
    throw new ExtdError(
      "unauthorized",
      headers.authorization ? "The token is wrong." : "The request has no token.",
      'Send "Authorization: Bearer TOKEN". `extd status` names the file that holds the token.',
    );
  }

  return (request, reply, done) => {
    const bearer = bearerOf(request.headers);
    const isLimited = services.tokens.isLimited(bearer);
    if (listeners.isUnix(request.raw.socket)) {
      if (isLimited) admitLimited(services, bearer, request);
      return done();
    }
    checkHost(request);
    const { origin } = request.headers;
    if (origin !== undefined) {
      checkOrigin(origin, request.headers.host);
      // On the raw response, so that routes which write it themselves have them too.
      reply.raw.setHeader("access-control-allow-origin", origin);
      reply.raw.setHeader("access-control-expose-headers", "*");
      reply.raw.setHeader("vary", "Origin");
      if (request.method === "OPTIONS") return answerPreflight(request, reply);
    }
    if (isLimited) admitLimited(services, bearer, request);
    else checkCredentials(request, bearer);
    done();
  };
}

function bearerOf({ authorization = "" }: FastifyRequest["headers"]): string {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "";
}

function hostNameOf(host: string): string {
  return host
    .toLowerCase()
    .replace(/:\d+$/, "")
    .replace(/^\[(.*)\]$/, "$1");
}

/** Browsers send no token with a preflight. */
function answerPreflight({ headers }: FastifyRequest, reply: FastifyReply): void {
  reply
    .code(204)
    .header("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE")
    .header("access-control-allow-headers", headers["access-control-request-headers"] ?? "authorization")
    .header("access-control-max-age", 600)
    .send();
}
