import { once } from "node:events";
import { unattendedCaller } from "@extd/core/extension/caller";
import { ROUTES } from "@extd/protocol/routes";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { ALL_ROUTES } from "../../apps/daemon/src/routes/index.ts";
import { serveInProcess } from "../daemon/in-process.ts";
import { test } from "../support/harness.ts";
import { rawRequest, UPGRADE } from "../support/http.ts";

/** The console's static files. Nothing else may answer without credentials. */
const OPEN = /^(GET|HEAD) \/(console\/[\w.]+)?$/;
const REACH = {
  session: /^\w+ \/mcp(\/:\w+)*$/,
  gateway: /^(GET \/v1\/chat|(GET|POST) \/v1\/commands)$/,
};

test("every route and upgrade that the server has refuses bad credentials, before any handler runs", async ({
  box,
}) => {
  const routes = new Set(["GET /nowhere", "OPTIONS /v1/status"]);
  const admitted = [];
  const observe = ({ app }) => {
    app.addHook("onRoute", ({ method, url }) => {
      for (const one of [method].flat()) routes.add(`${one} ${url}`);
    });
    // The first stage after the guard.
    app.addHook("preParsing", async ({ method, url }) => void admitted.push(`${method} ${url}`));
  };
  const { url, token, services } = await serveInProcess(box, observe, ...ALL_ROUTES);
  expect([...routes]).toEqual(expect.arrayContaining([...Object.keys(ROUTES), "POST /mcp", "GET /metrics"]));

  const { port } = new URL(url);
  const bearer = (text) => ({ authorization: `Bearer ${text}` });
  const issue = (scope) => services.tokens.issue({ scope, workspace: box.project, caller: unattendedCaller("api") });
  const [limited, revoked] = [{ session: issue("session"), gateway: issue("gateway") }, issue("session")];
  revoked.revoke();
  const wrong = [
    {},
    { authorization: token },
    ...["", `${token}x`, "é".repeat(token.length), `!${token.slice(1)}`, revoked.token].map(bearer),
  ];
  const foreign = [
    ...[`example.test:${port}`, `localhost.example.test:${port}`, "127.0.0.1:1"].map((host) => ({ host })),
    ...["http://example.test", "null", "http://localhost:1", `${url}.example.test`].map((origin) => ({ origin })),
  ];

  for (const route of routes) {
    for (const upgrade of route.startsWith("GET ") ? [{}, UPGRADE] : [{}]) {
      const refuses = async (status, headers, query = "") => {
        const reply = await rawRequest(url, route + query, { headers: { ...upgrade, ...headers } });
        expect(reply.status, `${route}${query} ${JSON.stringify({ ...upgrade, ...headers })}`).toBe(status);
        expect(reply.headers).not.toHaveProperty("access-control-allow-origin");
      };
      const isOpen = OPEN.test(route) && upgrade !== UPGRADE;
      await Promise.all([
        ...foreign.map((header) => refuses(403, { ...bearer(token), ...header })),
        ...(isOpen ? [] : wrong).map((header) => refuses(401, header)),
        ...Object.entries(isOpen ? {} : limited).map(([scope, { token }]) =>
          refuses(403, bearer(token), REACH[scope].test(route) ? `?workspace=${box.home}` : ""),
        ),
      ]);
    }
  }
  expect(admitted).toEqual([]);
  expect(services.workspaces.list()).toEqual([]);

  expect((await rawRequest(url, "GET /v1/commands", { headers: bearer(limited.gateway.token) })).status).toBe(200);
  expect(admitted).toEqual(["GET /v1/commands"]);
});

test("a body that nests too deeply is refused by name", async ({ box }) => {
  const { send } = await serveInProcess(box, ...ALL_ROUTES);
  const body = `{"payload": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  for (const [route, status] of Object.entries({ "POST /v1/hooks/tool.pre_call": 413, "POST /mcp": 400 })) {
    const refusal = { error: { message: expect.stringContaining("100 (nestingDepth)") } };
    expect(await send(route, { body, headers })).toMatchObject({ status, body: refusal });
  }
});

test("a limited token that floods is refused by name, over HTTP and in a chat, and nobody else is", async ({ box }) => {
  box.write({ "~/.extd/config.yml": { limits: { requestsPerSecond: 3 } } });
  const { url, send, services } = await serveInProcess(box, ...ALL_ROUTES);
  const [flooder, other] = ["one", "two"].map((name) => ({
    authorization: `Bearer ${services.chats.gateways.add(box.project, name)}`,
  }));
  const list = (headers) => send("GET /v1/commands", { headers });
  const flood = (headers) => Promise.all(Array.from({ length: 40 }, () => list(headers)));
  const error = { code: "rate_limited", message: expect.stringContaining("limits.requestsPerSecond") };

  const refusal = (await flood(flooder)).find(({ status }) => status !== 200);
  expect(refusal).toMatchObject({ status: 429, headers: { "retry-after": "1" }, body: { error } });
  expect((await list(other)).status).toBe(200);
  expect(new Set((await flood({})).map(({ status }) => status))).toEqual(new Set([200]));
  await expect.poll(async () => (await list(flooder)).status).toBe(200);

  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/chat`, { headers: other });
  const replies = [];
  await once(
    socket.on("message", (data) => replies.push(JSON.parse(data))),
    "open",
  );
  for (let id = 1; id <= 40; id++) socket.send(JSON.stringify({ type: "cancel", id }));
  await expect.poll(() => replies).toContainEqual({ type: "error", id: 40, error: expect.objectContaining(error) });
  socket.close();
});
