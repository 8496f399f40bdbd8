import { mkdirSync } from "node:fs";
import { expect } from "vitest";
import { FULL, jsonLines, makeRepository, statusIn, taskFile, writeTasks } from "../runs/support.ts";
import { moduleOf } from "../support/extensions.ts";
import { test } from "../support/harness.ts";
import { mockModel } from "./mock-model.ts";

const SWITCHED_OFF = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS PROJECT_CONFIG";

/** The environment of a client whose opencode knows only the mock, asks before every tool, and fetches nothing. */
function opencodeOn(box, url: string) {
  // With these in place, it takes its plugin package as installed.
  mkdirSync(box.path("~/.config/opencode/node_modules"), { recursive: true });
  box.write({
    "~/.config/opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
  });
  const models = { m: { tool_call: true }, other: { tool_call: true } };
  const options = { baseURL: `${url}/v1`, apiKey: "made-up" };
  return {
    ...Object.fromEntries(SWITCHED_OFF.split(" ").map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    PATH: `${process.env.EXTD_TEST_OPENCODE}:/usr/bin:/bin`,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1,localhost",
    OPENCODE_PURE: "1",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      autoupdate: false,
      share: "disabled",
      enabled_providers: ["mock"],
      model: "mock/m",
      small_model: "mock/m",
      permission: { "*": "ask" },
      provider: { mock: { npm: "@ai-sdk/openai-compatible", models, options } },
    }),
  };
}

const EXTENSION = moduleOf(
  `pi.registerTool({
    name: "release_name",
    description: "Names a release",
    parameters: { type: "object", properties: { version: { type: "string" } } },
    execute: async (_id, { version }) => ({ content: [{ type: "text", text: "Otter " + version }] }),
  });
  pi.on("tool_call", ({ toolName, input }) => {
    appendFileSync(process.env.HOME + "/guarded.jsonl", JSON.stringify({ toolName, input }) + "\\n");
    if (toolName === "bash" && input.command.includes("forbidden")) return { block: true, reason: "Not that file." };
  });`,
  'import { appendFileSync } from "node:fs";',
);

test("opencode finishes a task with an extension's tool, obeys its guard, resumes a session, and chats", async ({
  box,
}) => {
  const model = await mockModel((results, messages) => {
    const said = JSON.stringify(messages);
    if (said.includes("Which file?")) return said.includes("Touch it.") ? "forbidden.txt" : "I do not recall.";
    if (said.includes("Touch it.")) {
      return results.length > 0
        ? "Refused."
        : { tool: "bash", input: { command: "touch forbidden.txt", description: "Touch" } };
    }
    if (results.length === 0) return { tool: "extd_release_name", input: { version: "1.2" } };
    if (results.length === 1) return { tool: "write", input: { filePath: box.path("NAME"), content: results[0] } };
    return "The release is named.";
  });
  const env = opencodeOn(box, model.url);
  box.write({ "~/.extd/config.yml": { agent: "opencode" }, "~/.extd/extensions/releases.ts": EXTENSION });
  writeTasks(box, { 1: "" });
  const { git } = makeRepository(box);
  await box.start();
  const run = async (...args) => {
    const { code, stdout, stderr } = await box.extctl("--json", "run", ...args, ...FULL, { env });
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };

  const tasks = await run("tasks", "demo", "--auto-commit", "--model", "mock/other");
  expect(box.read("NAME")).toBe("Otter 1.2");
  expect([statusIn(box, taskFile(1)), git("status", "--porcelain")]).toEqual(["completed", ""]);
  expect(tasks.jobs).toMatchObject([{ status: "succeeded", output: "The release is named." }]);
  expect(tasks.usage.total_tokens).toBeGreaterThan(0);

  const refused = await run("exec", "Touch it.");
  expect(box.exists("forbidden.txt")).toBe(false);
  expect(box.read(refused.jobs[0].out_log)).toContain("Not that file.");
  expect(jsonLines(box.read("~/guarded.jsonl"))).toMatchObject([
    { toolName: "release_name", input: { version: "1.2" } },
    { toolName: "write", input: { path: box.path("NAME") } },
    { toolName: "bash", input: { command: "touch forbidden.txt" } },
  ]);

  const resumed = await run("exec", "Which file?", "--resume", refused.run_id);
  expect(resumed.jobs[0].output).toBe("forbidden.txt");

  const chat = (stdin, ...args) => box.extctl("chat", ...FULL, ...args, { env: { ...env, LANG: "C" }, stdin });
  expect((await chat("Touch it.\n")).stderr).toContain("[Run touch forbidden.txt] (refused: Not that file.)");
  expect(await chat("Which file?\n", "--continue")).toMatchObject({ code: 0, stdout: "forbidden.txt\n" });
  expect(model.strays).toEqual([]);
});
