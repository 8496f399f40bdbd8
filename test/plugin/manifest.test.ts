import { chmodSync } from "node:fs";
import { asking } from "../support/extensions.ts";
import { test } from "../support/harness.ts";
import { SMALL_SERVER } from "../support/small-server.ts";
import { infoOf, on, run, userPlugin } from "./support.ts";

const kit = (settings) => ({ metadata: { "agent-kit": settings } });
const standings = ({ client }) => asking(client).states();

test.concurrent("kit, needs and requires keep a plugin off until they are met", async ({ box, expect }) => {
  box.env.PATH += `:${box.path("~/bin")}`;
  box.write({
    ...userPlugin("fits", kit({ kit: ">0 >=0.21 <=0.22", needs: ["sh"] })),
    ...userPlugin("newer", { "agent-kit": { kit: ">0.22" } }),
    ...userPlugin("garbled", kit({ kit: "soon" })),
    ...userPlugin("base", kit({ needs: ["rare-program"], provides: ["memory"] })),
    ...userPlugin("middle", kit({ requires: ["memory"], provides: ["recall"] })),
    ...userPlugin("top", kit({ requires: ["recall"] })),
    ...userPlugin("skilled", {}, { "skills/ask/SKILL.md": "---\nrequires: recall\n---\nAsk." }),
  });
  await box.start();
  const off = { base: "failed", middle: "failed", top: "failed" };
  expect(await standings(box)).toEqual({
    fits: "active",
    skilled: "active",
    newer: "failed",
    garbled: "failed",
    ...off,
  });
  const reasons = { newer: "agent-kit >0.22", garbled: "not a range", base: "rare-program", top: "requires recall" };
  for (const [name, reason] of Object.entries(reasons)) expect((await infoOf(box, name)).reason).toContain(reason);
  expect(await infoOf(box, "skilled")).toMatchObject({
    provides: { skills: [], commands: [] },
    notes: [expect.stringContaining('"ask" is not offered: it requires recall')],
  });

  box.write({ "~/bin/rare-program": "#!/bin/sh\n" });
  chmodSync(box.path("~/bin/rare-program"), 0o755);
  await box.client.request("POST /v1/reload");
  expect(await standings(box)).toMatchObject({ base: "active", middle: "active", top: "active" });
  expect((await infoOf(box, "skilled")).provides.skills).toEqual(["ask"]);
  expect(await infoOf(box, "middle")).toMatchObject({ offers: ["recall"], requires: ["memory"] });

  await box.client.request("POST /v1/extensions/:name/disable", { params: { name: "base" } });
  expect(await standings(box)).toMatchObject({ middle: "failed", top: "failed" });
});

test.concurrent("labels, read-only tools, help and pictures reach the API", async ({ box, expect }) => {
  const labels = { whoami: { en: { label: "Who" }, es: { label: "Quién", phrase: ["una", "{n}"] } } };
  const catalog = { logo: "./logo.svg", banner: "../outside.png" };
  const manifest = {
    mcpServers: { main: { command: process.execPath, args: ["-e", SMALL_SERVER] } },
    ...kit({ labels, catalog, help: "Ask who.", readOnlyTools: ["whoami"] }),
  };
  box.write({ ...userPlugin("who", manifest, { "logo.svg": "<svg/>" }), "~/.extd/extensions/outside.png": "x" });
  await box.start();
  expect(await box.client.request("GET /v1/tools", { query: { mode: "plan" } })).toMatchObject({
    tools: [{ name: "who-main__whoami" }],
    labels: { "who-main__whoami": labels.whoami },
  });
  expect(await box.client.request("GET /v1/extensions/:name/images", { params: { name: "who" } })).toEqual({
    logo: `data:image/svg+xml;base64,${btoa("<svg/>")}`,
  });
  expect(await infoOf(box, "who")).toMatchObject({ help: "Ask who.", notes: [expect.stringContaining("outside.png")] });
});

test.concurrent("what cannot run is a note, and the rest loads", async ({ box, expect }) => {
  const manifest = {
    commands: ["./own", "./gone.md"],
    skills: "${CLAUDE_PLUGIN_ROOT}/more/",
    lspServers: { go: { command: "gopls" } },
    mcpServers: {
      later: { type: "http", url: "" },
      keyed: { command: "true", args: ["${CLAUDE_PLUGIN_ROOT}/dist/main.js"], env: { API_TOKEN: "${UNSET_TOKEN}" } },
    },
    hooks: {
      Stop: [on("", { type: "prompt", prompt: "Done?" }, "true")],
      Notification: [on("", "true")],
      PreToolUse: [on("bash", "true")],
    },
  };
  box.write({
    ...userPlugin("mixed", manifest, {
      "commands/replaced.md": "Not loaded.",
      "own/git/sync.md": "---\nmodel: opus\n---\nSync.",
      "own/latin.md": Buffer.from([0x63, 0xe9]),
      "skills/a/SKILL.md": "---\nname: Plugin Settings\n---\nA",
      "more/b/SKILL.md": "B",
    }),
    ...userPlugin("bare", undefined, { "agents/helper.md": "Help." }),
    ...userPlugin("lone", undefined, { "SKILL.md": "Alone." }),
    ...userPlugin("not-a-plugin", undefined, { "README.md": "Notes." }),
    ...userPlugin("escapes", { agents: "../bare/agents" }),
  });
  await box.start();
  expect(await standings(box)).toEqual({ mixed: "active", bare: "active", lone: "active", escapes: "failed" });
  const { provides, notes } = await infoOf(box, "mixed");
  expect(provides).toMatchObject({
    commands: ["git:sync", "plugin-settings", "b"],
    skills: ["plugin-settings", "b"],
    hooks: ["turn.post_end", "tool.pre_call"],
  });
  for (const part of [
    "language servers",
    "gone.md",
    "latin",
    "model",
    '"prompt"',
    "Notification",
    '"later"',
    "never matches Bash",
    "${UNSET_TOKEN}",
    "runs dist/main.js, which the plugin does not have",
  ]) {
    expect(notes).toContainEqual(expect.stringContaining(part));
  }
  expect((await infoOf(box, "bare")).provides.agents).toEqual(["helper"]);
  expect((await infoOf(box, "lone")).provides.skills).toEqual(["lone"]);
  expect((await infoOf(box, "escapes")).reason).toMatch(/plugin\.json:3:13: .* is outside the plugin's folder/);
});

test.concurrent("a marketplace's entry adds to a manifest or stands in for it", async ({ box, expect }) => {
  const linked = (folder, manifest) => ({ source: box.path(folder), linked: true, sha256: "", manifest });
  box.write({
    "pack/skills/a/SKILL.md": "A",
    "pack/skills/b/SKILL.md": "B",
    "lsp/README.md": "",
    "full/.claude-plugin/plugin.json": { name: "full", version: "2.0.0", commands: "./own.md" },
    "full/own.md": "Own.",
    "full/listed.md": "Listed.",
    ".extd/extensions.lock.json": {
      picked: linked("pack", { name: "picked", strict: false, skills: ["./skills/b"], description: "Only b" }),
      lsp: linked("lsp", { name: "lsp", strict: false, lspServers: { go: { command: "gopls" } } }),
      merged: linked("full", { name: "merged", version: "1.0.0", commands: "./listed.md" }),
      overruled: linked("full", { name: "overruled", strict: false, commands: "./listed.md" }),
    },
  });
  await box.start();
  expect((await box.extctl("trust", "--yes")).code).toBe(0);
  expect(await infoOf(box, "picked")).toMatchObject({ description: "Only b", provides: { skills: ["b"] } });
  expect(await infoOf(box, "lsp")).toMatchObject({
    state: "active",
    notes: ["extd does not run its language servers."],
  });
  expect(await infoOf(box, "merged")).toMatchObject({ version: "2.0.0", provides: { commands: ["own", "listed"] } });
  expect((await infoOf(box, "overruled")).provides.commands).toEqual(["listed"]);
  expect((await run(box, "/overruled:listed")).text).toBe("Listed.");
});
