import { test } from "../support/harness.ts";
import { ERAS, mcpClient } from "../support/mcp.ts";
import { infoOf, run, userPlugin } from "./support.ts";

const MANIFEST = {
  userConfig: {
    tone: { type: "string", default: "kind" },
    token: { type: "string", sensitive: true, default: "hunter2-hunter2" },
  },
  metadata: { "agent-kit": { help: "Reviews code." } },
};
const REVIEW = userPlugin("review", MANIFEST, {
  "commands/check.md":
    "---\ndescription: Check: a file\nargument-hint: [file]\n---\nCheck $0 in a ${user_config.tone} way.",
  "commands/state.md": "In !`pwd`: !`echo $ARGUMENTS; exit 3` ${user_config.token} !`env | grep -c hunter2`",
  "skills/style/SKILL.md": "---\ndescription: House style\n---\nRead ${CLAUDE_SKILL_DIR}/rules.md for $ARGUMENTS.",
  "skills/deploy/SKILL.md": "---\ndisable-model-invocation: true\n---\nDeploy.",
  "skills/lore/SKILL.md": "---\nuser-invocable: false\n---\n# Old lore\n\nOnce.",
  "agents/check.md": "---\ndescription: A critic\n---\nYou are a critic.",
});

test.concurrent("Markdown answers as commands, with arguments and inline shell", async ({ box, expect }) => {
  box.write(REVIEW);
  await box.start();
  expect((await infoOf(box, "review")).provides).toMatchObject({
    commands: ["check", "state", "deploy", "style", "check-agent"],
    skills: ["deploy", "lore", "style"],
    agents: ["check"],
  });
  expect((await box.extctl("cmd", '/check "a b.ts"')).stdout).toBe("Check a b.ts in a kind way.\n");
  expect(await run(box, "/review:check-agent x")).toEqual({
    kind: "ok",
    text: "You are a critic.\n\nARGUMENTS: x",
    prompt: true,
  });
  const { text } = await run(box, "/state ; touch made $(touch made)");
  expect(text).toContain(`In ${box.project}: ; touch made $(touch made)\n(the command failed with exit code 3)`);
  expect(text).toContain("${user_config.token} 0");
  expect(box.exists("made")).toBe(false);
});

test.concurrent.for(ERAS)("a %s MCP client gets prompts, help and skills", async (era, { box, expect }) => {
  box.write(REVIEW);
  await box.start();
  await using client = await mcpClient(box, { era });
  expect(client.getInstructions()).toMatch(
    /Reviews code\..*load_skill.*review:lore: Old lore.*review:style: House style/s,
  );
  expect(client.getInstructions()).not.toContain("deploy");

  expect((await client.listPrompts()).prompts).toContainEqual({
    name: "review__check",
    title: "review:check",
    description: "Check: a file",
    arguments: [{ name: "arguments", description: "[file]", required: false }],
  });
  expect((await client.getPrompt({ name: "review__check", arguments: { arguments: "a.ts" } })).messages).toEqual([
    { role: "user", content: { type: "text", text: "Check a.ts in a kind way." } },
  ]);

  const load = (input) => client.callTool({ name: "load_skill", arguments: input });
  const folder = box.path("~/.extd/extensions/review/skills/style");
  expect((await load({ name: "style", arguments: "Go" })).content[0].text).toContain(`Read ${folder}/rules.md for Go.`);
  expect((await load({})).content[0].text).toBe("- review:lore: Old lore\n- review:style: House style");
  expect((await load({ name: "review:deploy" })).isError).toBe(true);

  if (era === "modern") await client.listen({ promptsListChanged: true });
  box.write(userPlugin("review", MANIFEST, { "commands/new.md": "New." }));
  await expect.poll(() => client.heard.map(({ method }) => method)).toContain("notifications/prompts/list_changed");
  await box.client.request("POST /v1/extensions/:name/disable", { params: { name: "review" } });
  expect([await client.toolNames(), (await client.listPrompts()).prompts]).toEqual([[], []]);
});

test.concurrent("a workspace's inline shell is shown, and runs only once trusted", async ({ box, expect }) => {
  const unwatched = ".extd/extensions/own/node_modules/helper/index.js";
  box.write({ ".extd/extensions/own/commands/go.md": "!`touch ran`", [unwatched]: "one" });
  await box.start();
  await expect(run(box, "/go")).rejects.toMatchObject({ code: "not_found" });
  expect((await box.extctl("trust", "--yes")).stdout).toContain("command go: touch ran");
  expect(box.exists("ran")).toBe(false);
  box.write({ [unwatched]: "one" });
  await run(box, "/go");
  expect(box.exists("ran")).toBe(true);
  box.write({ [unwatched]: "two" });
  expect((await run(box, "/go")).text).toContain("have changed since they were checked");
});
