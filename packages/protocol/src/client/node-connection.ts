import { type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { ExtdError, errorFromReply, messageOf } from "../errors.ts";
import { checkSocketFolder } from "../home.ts";
import type { Connection, HttpResponse } from "./connection.ts";

export type Address = { socket: string } | { url: string; token: string };

/** Reaches the daemon on its unix socket, or on its port with the token. */
export function nodeConnection(address: Address): Connection {
  const origin = "url" in address ? new URL(address.url).origin : "http://localhost";
  const authorization = "url" in address ? { authorization: `Bearer ${address.token}` } : {};
  const route = "socket" in address ? { createConnection: () => connect(address.socket) } : {};
  const unreachable = (cause: unknown): ExtdError =>
    new ExtdError(
      "unreachable",
      `extd does not answer at ${"url" in address ? address.url : address.socket} (${messageOf(cause)}).`,
      "Start it with `extd start`, or see `extd logs`.",
    );

  return {
    async send({ method, path, headers, body, signal }) {
      if ("socket" in address) checkSocketFolder(address.socket);
      // The daemon speaks plain HTTP, but may be behind a TLS proxy.
      const begin = origin.startsWith("https:") ? (await import("node:https")).request : request;
      return new Promise((resolve, reject) => {
        const fail = (cause: unknown): void => reject(signal?.aborted ? signal.reason : unreachable(cause));
        const options = { ...route, method, path, signal, headers: { ...headers, ...authorization } };
        begin(origin, options, (response) => readResponse(response).then(resolve, fail))
          .on("error", fail)
          .end(body);
      });
    },

    async open(path, onMessage) {
      const { WebSocket } = await import("ws");
      if ("socket" in address) checkSocketFolder(address.socket);
      const socket = new WebSocket(origin + path, { ...route, headers: authorization });
      socket.on("message", (data) => onMessage(data.toString()));
      const closed = new Promise<{ code: number; reason: string }>((resolve) => {
        socket.once("close", (code, reason) => resolve({ code, reason: reason.toString() }));
      });
      await new Promise((resolve, reject) => {
        socket.once("open", resolve).on("error", (cause) => reject(unreachable(cause)));
        socket.once("unexpected-response", (_, response) => {
          readResponse(response)
            .then(({ status, text }) => reject(errorFromReply(status, text)), reject)
            .finally(() => socket.terminate());
        });
      });
      return { closed, send: (text) => socket.send(text), close: () => socket.close() };
    },
  };
}

function readResponse(response: IncomingMessage): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
    const version = response.headers["extd-version"]?.toString();
    response.on("end", () =>
      resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString(), version }),
    );
  });
}
