import { readdirSync } from "node:fs";
import {
  commit,
  install,
  listed,
  lockOf,
  plugin,
  report,
  serverSource,
  sha256,
  test,
  under,
  updateAll,
  zip,
} from "./fixtures.ts";

const listing = (name, plugins, more = {}) => ({
  ".claude-plugin/marketplace.json": { name, owner: { name: "Acme" }, plugins, ...more },
});
const addMarketplace = (box, source) => box.client.request("POST /v1/marketplaces", { body: { source } });
const search = async (box, q) => (await box.client.request("GET /v1/search", { query: { q } })).plugins;

test.concurrent("a marketplace is added, searched and updated, and its plugins with it", async ({ box, expect }) => {
  const metadata = { "agent-kit": { catalog: { logo: "./logo.svg", banner: "../../banner.png" } } };
  const entries = [
    { name: "notes", source: "./plugins/notes", description: "Keep Meeting notes", tags: ["writing"] },
    { name: "future", source: { source: "teleport" } },
    { name: "climber", source: "../elsewhere" },
    7,
    { name: "bare", source: "bare", strict: false, mcpServers: { bare: { command: "node", args: ["server.cjs"] } } },
  ];
  const first = commit(box, "~/market", {
    ...listing("acme", entries, { metadata: { pluginRoot: "./plugins" } }),
    ...under("plugins/notes", { ...plugin("notes", { metadata }), "logo.svg": "<svg/>" }),
    "plugins/bare/server.cjs": serverSource('"bare"'),
    "banner.png": "",
  });
  const url = `file://${box.path("~/market")}`;
  await box.start();

  await expect(install(box.client, url)).rejects.toMatchObject({ hint: expect.stringContaining("marketplace add") });
  expect(await box.extctl("marketplace", "add", url)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("acme offers 5 plugins"),
  });
  expect(await search(box, "")).toEqual([]);
  expect((await box.extctl("marketplace", "add", url, "--yes")).stderr).toContain(
    'future: extd cannot install from a source of the kind "teleport"',
  );
  expect((await search(box, "")).filter(({ problem }) => problem).map(({ name }) => name)).toEqual([
    "future",
    "climber",
    "entry 4",
  ]);
  expect(await search(box, "meeting WRIT")).toMatchObject([{ name: "notes", installed: [], images: ["logo"] }]);
  const image = (kind) => box.client.request("GET /v1/search/image", { query: { plugin: "notes@acme", kind } });
  expect(await image("logo")).toEqual({ url: `data:image/svg+xml;base64,${btoa("<svg/>")}` });
  await expect(image("banner")).rejects.toThrow("has no banner");

  await expect(install(box.client, "future")).rejects.toThrow("teleport");
  await expect(install(box.client, "ntoes")).rejects.toMatchObject({ hint: 'Did you mean "notes"?' });
  await install(box.client, "bare");
  expect(await report(box.client, "bare")).toBe("bare");
  await install(box.client, "notes@acme", { project: true });
  expect(lockOf(box).notes).toMatchObject({
    source: url,
    commit: first,
    subdir: "plugins/notes",
    marketplace: "notes@acme",
  });
  expect((await search(box, "notes"))[0].installed).toEqual([{ name: "notes", project: true, updatable: false }]);

  await box.client.request("POST /v1/extensions/:name/disable", { params: { name: "notes" }, body: { project: true } });
  commit(box, "~/market", { "plugins/notes/.mcp.json": { sync: { command: "node", args: ["sync.js"] } } });
  await box.extctl("marketplace", "update");
  expect((await box.extctl("search")).stdout).toMatch(/notes@acme +update available.*bare@acme +installed/s);
  const asked = await box.extctl("update");
  expect([asked.code, asked.stdout, lockOf(box).notes.commit]).toEqual([
    1,
    expect.stringContaining("+ server sync: node sync.js"),
    first,
  ]);
  expect((await updateAll(box.client)).updated).toEqual(["notes"]);
  expect((await listed(box.client, "notes")).state).toBe("disabled");
  expect(readdirSync(box.path("~/.extd/marketplaces"))).toHaveLength(1);
  await box.client.request("POST /v1/extensions/:name/rollback", { params: { name: "notes" } });
  expect(lockOf(box).notes).toMatchObject({ commit: first, enabled: false });

  const renames = { notes: "memos", memos: "journal", future: null, ping: "pong", pong: "ping" };
  const renamed = [{ ...entries[0], name: "journal" }, entries[4]];
  commit(box, "~/market", listing("acme", renamed, { metadata: { pluginRoot: "./plugins" }, renames }));
  await box.client.request("POST /v1/marketplaces/update");
  expect((await search(box, "journal"))[0].installed).toEqual([{ name: "notes", project: true, updatable: true }]);
  expect((await updateAll(box.client, { name: "notes" })).updated).toEqual(["notes"]);
  expect(lockOf(box).notes).toMatchObject({ marketplace: "journal@acme", enabled: false });
  await expect(install(box.client, "future")).rejects.toThrow('acme no longer offers "future"');
  await expect(install(box.client, "ping")).rejects.toMatchObject({ code: "not_found" });

  commit(box, "~/market", { ".claude-plugin/marketplace.json": "{ broken" });
  expect((await box.client.request("POST /v1/marketplaces/update")).failures[0].error).toContain(
    `${url}/.claude-plugin/marketplace.json:1:`,
  );
  expect(await search(box, "notes")).toHaveLength(1);

  await box.extctl("marketplace", "remove", "acme");
  expect([await search(box, ""), readdirSync(box.path("~/.extd/marketplaces"))]).toEqual([[], []]);
  expect(await report(box.client, "bare")).toBe("bare");
});

test.concurrent("every kind of entry installs, and a name that two marketplaces offer needs one of them", async ({
  box,
  host,
  expect,
}) => {
  const pinned = commit(box, "~/hub/acme/kit.git", {
    ...plugin("hub"),
    ...under("a", plugin("by-url")),
    ...under("b", plugin("in-subdir")),
  });
  const later = commit(box, "~/hub/acme/kit.git", { "b/server.cjs": serverSource('"v2"') });
  const url = `file://${box.path("~/hub/acme/kit.git")}`;
  const archive = await zip(plugin("zipped"));
  host.publish({ name: "published", version: "1.0.0" }, plugin("published"));
  const sources = (sha) => ({
    hub: { source: "github", repo: "acme/kit", ref: "main" },
    "by-url": { source: "url", url, path: "a" },
    "in-subdir": { source: "git-subdir", url, path: "b", ref: "main", sha },
    published: { source: "npm", package: "published", registry: host.url },
    zipped: { source: "archive", url: host.serve("/download", archive), sha256: sha256(archive) },
  });
  const list = (sha) =>
    box.write(
      under(
        "~/one",
        listing(
          "one",
          Object.entries(sources(sha)).map(([name, source]) => ({ name, source })),
        ),
      ),
    );
  list(pinned);
  box.write({
    "~/.gitconfig": `[url "file://${box.home}/hub/"]\n\tinsteadOf = https://github.com/\n`,
    ...under("~/two", { ...listing("two", [{ name: "hub", source: "./" }]), ...plugin("hub") }),
  });
  await box.start();
  await addMarketplace(box, "~/one");

  await Promise.all(Object.keys(sources()).map((name) => install(box.client, name, { project: true })));
  for (const name of Object.keys(sources())) expect(await report(box.client, name)).toBe("v1");
  list(later);
  expect((await search(box, "")).filter(({ installed }) => installed[0].updatable).map(({ name }) => name)).toEqual([
    "in-subdir",
  ]);
  await updateAll(box.client, { name: "in-subdir" });
  expect(await report(box.client, "in-subdir")).toBe("v2");

  await addMarketplace(box, "~/two");
  await expect(install(box.client, "hub")).rejects.toMatchObject({ hint: "Name one: hub@one, hub@two." });
  expect(await install(box.client, "hub@two")).toMatchObject({ name: "hub" });
});
