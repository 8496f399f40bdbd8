// Each contender, started in front of the given MCP servers: `{pid, client, newClient, tool, stop}`. The bridges take
// one server.
import { join } from "node:path";
import { root } from "../../scripts/project.mjs";
import { startExtd } from "./extd.mjs";
import { Connection } from "./http.mjs";
import { HELD_TO_LOOPBACK, peer, program } from "./lab.mjs";
import { echoesListed, sseClient, streamableClient } from "./mcp.mjs";
import { range, until } from "./stats.mjs";

export const ECHO = program("echo.cjs");
export const EVERYTHING = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");

/** `s0`, `s1` and so on. Their environments differ, or extd would run them as one. */
export const copiesOf = (script, count) =>
  Object.fromEntries(
    range(count).map((copy) => [`s${copy}`, { command: process.execPath, args: [script], env: { COPY: `${copy}` } }]),
  );

async function behindPort(user, argsFor, connect, tool) {
  const server = await user.serve(argsFor);
  const newClient = (kind = connect) => {
    const connection = new Connection(server.port);
    user.lab.defer(() => connection.close());
    return kind(connection, "/mcp");
  };
  return { ...server, newClient, client: await newClient(), tool };
}

const bridge = (argsFor) => (user, servers) =>
  behindPort(user, (port) => argsFor(port, servers.s0.args[0]), streamableClient, "echo");

const STARTERS = {
  floor: bridge((port, script) => [program("floor.cjs"), port, script]),

  async extd(user, mcpServers) {
    const extd = await startExtd(user, { mcpServers });
    return { ...extd, client: await extd.newClient(), tool: "s0__echo" };
  },

  "mcp-hub"(user, mcpServers) {
    const config = user.write("~/servers.json", { mcpServers });
    // With a fresh catalogue on disk it does not try to download one.
    const catalogue = { registry: { servers: [{ id: "none" }] }, lastFetchedAt: Date.now(), serverDocumentation: {} };
    user.write("~/.local/share/mcp-hub/cache/registry.json", catalogue);
    const argsFor = (port) => [...HELD_TO_LOOPBACK, peer("mcp-hub/dist/cli.js"), "--port", port, "--config", config];
    return behindPort(user, argsFor, patiently(sseClient), "s0__echo");
  },

  supergateway: bridge((port, script) => [
    ...HELD_TO_LOOPBACK,
    peer("supergateway/dist/index.js"),
    ...["--stdio", `"${process.execPath}" "${script}"`, "--outputTransport", "streamableHttp", "--stateful"],
    ...["--port", port, "--logLevel", "none"],
  ]),

  "mcp-proxy": bridge((port, script) => [
    ...HELD_TO_LOOPBACK,
    peer("mcp-proxy/dist/bin/mcp-proxy.mjs"),
    ...["--host", "127.0.0.1", "--port", port, "--", process.execPath, script],
  ]),
};

export const GATEWAYS = Object.keys(STARTERS);

/** mcp-hub listens before its endpoint exists, which is once its servers have started. */
const patiently = (connect) => (connection, path) =>
  until("mcp-hub's endpoint", () => connect(connection, path).catch(() => undefined), 50);

/** Resolves once a client has seen every server's tools. */
export async function startGateway(name, user, servers) {
  const gateway = await STARTERS[name](user, servers);
  const count = Object.keys(servers).length;
  await until(`${name}'s tools`, async () => (await echoesListed(gateway.client)) === count, 50);
  return gateway;
}
