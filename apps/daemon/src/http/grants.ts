import type { Grant, TokenScope } from "@extd/core/access/tokens";
import { ExtdError } from "@extd/protocol/errors";
import { isRecord } from "@extd/protocol/json";
import type { FastifyRequest } from "fastify";
import type { Services } from "../services.ts";

/** The routes that each kind of limited token reaches, as patterns over `METHOD /route/:as/registered`. */
const REACH: Record<TokenScope, { routes: RegExp; described: string }> = {
  session: { routes: /^\w+ \/mcp(\/|$)/, described: "/mcp" },
  gateway: { routes: /^(GET \/v1\/chat|(GET|POST) \/v1\/commands)$/, described: "/v1/chat and /v1/commands" },
};

const grants = new WeakMap<FastifyRequest, Grant>();
/** Each token's current second. */
const tallies = new WeakMap<Grant, { until: number; requests: number }>();

/** Lets a request with a limited token through if it is within the token's reach, and pins it to its workspace. */
export function admitLimited(services: Services, token: string, request: FastifyRequest): void {
  const { tokens, workspaces } = services;
  const grant = tokens.grantOf(token);
  if (!grant) throw new ExtdError("unauthorized", "The token has expired: what it was issued for has ended.");
  const { routes, described } = REACH[grant.scope];
  const query = isRecord(request.query) ? request.query : {};
  const { workspace = grant.workspace } = query;
  const isOwnWorkspace = typeof workspace === "string" && workspaces.pathOf(workspace) === grant.workspace;
  if (!routes.test(`${request.method} ${request.routeOptions.url}`) || !isOwnWorkspace) {
    throw new ExtdError("forbidden", `A ${grant.scope} token reaches only ${described}, for ${grant.workspace}.`);
  }
  countRequest(services, grant);
  request.query = { ...query, workspace: grant.workspace };
  grants.set(request, grant);
}

/** Throws once a token has used up its second, so that a flood through one cannot starve the user's other clients. */
export function countRequest({ workspaces }: Services, grant: Grant): void {
  const now = performance.now();
  const last = tallies.get(grant);
  const tally = last && now < last.until ? last : { until: now + 1000, requests: 0 };
  tallies.set(grant, tally);
  const { requestsPerSecond } = workspaces.limits();
  if (++tally.requests <= requestsPerSecond) return;
  throw new ExtdError(
    "rate_limited",
    `This token is over the limit of ${requestsPerSecond} requests a second (limits.requestsPerSecond).`,
    "Try again in a second, or raise the limit in your config.yml.",
  );
}

/** Undefined for a request with full access. */
export function grantOf(request: FastifyRequest): Grant | undefined {
  return grants.get(request);
}
