import { ExtdError } from "@extd/protocol/errors";
import { describeLimit, LIMITS } from "@extd/protocol/limits";
import { type RpcHandlers, type RpcId, RpcPeer } from "@extd/protocol/rpc";
import { readLines } from "../processes/child.ts";
import { inheritedEnvironment } from "../processes/environment.ts";
import type { Supervisor } from "../processes/supervisor.ts";
import type { LocalLaunch } from "./launch.ts";
import type { Link } from "./link.ts";

/** Starts a server's process and talks to it in lines. Its stderr, like stray lines on stdout, is `noise`. */
export async function openLocalLink(
  supervisor: Supervisor,
  label: string,
  { command, args, cwd, env }: LocalLaunch,
  handlers: RpcHandlers,
): Promise<Link> {
  const child = await supervisor.spawn({
    kind: "server",
    label,
    command,
    args,
    cwd,
    env: { ...inheritedEnvironment(), ...env },
    onStderr: handlers.noise,
  });
  const { stdin } = child.process;
  const peer: RpcPeer = new RpcPeer((line) => {
    // Requests that arrive together leave in one system call, and wake the server once.
    if (peer.pendingRequests > 0 && !stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    stdin.write(line);
  }, handlers);
  const ended = new Promise<ExtdError>((resolve) => {
    const end = (cause: string): void => {
      const reason = new ExtdError("failed", `${label} ${cause}`);
      peer.close(reason);
      resolve(reason);
    };
    void child.exited.then(({ description }) => end(description));
    readLines(child.process.stdout, LIMITS.lineBytes, {
      line: (line) => peer.receive(line),
      // Which request the lost line answered is unknown, so none of them can be left waiting.
      overflow: () => end(`sent a message of more than ${describeLimit("lineBytes")}`),
    });
  });
  const onAbort = (requestId: RpcId): void => peer.notify("notifications/cancelled", { requestId });
  return {
    pid: child.pid,
    ended,
    ready: (handshake, ms) => child.ready(label, handshake, ms),
    request: (method, params, options) => peer.request(method, params, { signal: options?.ending, onAbort }),
    notify: async (method, params) => peer.notify(method, params),
    close: () => child.stop(),
  };
}
