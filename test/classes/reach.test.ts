import { answering } from "../support/extensions.ts";
import { test } from "../support/harness.ts";
import { askingAboutClasses, classOf } from "./support.ts";

const saying = (name: string, text: string, decorators = "") =>
  classOf(`@Command("${name}") ${decorators} run() { return "${text}"; }`);

test.concurrent("a later layer replaces an earlier one, and that is always noted", async ({ box, expect }) => {
  box.write({
    "package.json": { dependencies: { "@acme/kit": "1", shy: "1", absent: "1" } },
    "node_modules/@acme/kit/package.json": { extd: { extensions: true } },
    "node_modules/@acme/kit/extensions/greet.ts": saying("greet", "package"),
    "node_modules/@acme/kit/extensions/kit.ts": saying("build", "package", `@Alias("b")`),
    "node_modules/shy/package.json": {},
    "node_modules/shy/extensions/shy.ts": saying("shy", "shy"),
    "~/.bxagents/extensions/greet.ts": saying("greet", "user"),
    "~/.bxagents/extensions/legacy.bx": "class {}",
    "extensions/greet.ts": saying("greet", "project"),
    "extensions/mine.ts": saying("make", "project", `@Alias("b")`),
  });
  await box.start();
  const { extensions, say, trust, notes, info } = askingAboutClasses(box.client);
  const standings = async () =>
    (await extensions()).map(({ layer, name, state }) => `${layer} ${name} ${state}`).sort();

  expect(await standings()).toEqual([
    "package greet untrusted",
    "package kit untrusted",
    "user greet active",
    "user legacy missing",
  ]);
  expect((await info("legacy")).notes).toEqual(["BoxLang source is not run."]);

  box.write({ "Agent.yaml": "name: demo\n" });
  await trust();
  expect([await say("/greet"), await say("/build"), await say("/b")]).toEqual(["project", "package", "project"]);
  expect(await notes("greet")).toMatch(/Replaces the user layer's.*\nReplaces the package layer's/);
  expect(await notes("mine")).toBe("The command /b replaces that of kit.");
  expect(await notes("kit")).toBe("The command /b is taken by mine.");
});

test.concurrent("the gateway answers only what is allowed, admins' commands only admins, and the user's never", async ({
  box,
  expect,
}) => {
  box.write({
    "Agent.yaml": "gatewaySession:\n  commands:\n    allow: [open, /guarded, mine, local, 'team:any-*']\n",
    "~/.extd/config.yml": { gateway: { admins: ["ada", 1234], share: null }, keys: { "team:open": null } },
    "extensions/team.ts": classOf(`
      @Command @Alias("o") open(context) { return context.transport + " " + context.user; }
      @Command @Alias("g") @Admin guarded() { return "done"; }
      @Command("any-one") any() { return "any"; }
      @Command unlisted() { return "done"; }`),
    "~/.extd/extensions/mine.ts": saying("mine", "mine"),
    "~/.bxagents/extensions/local.ts": saying("local", "local"),
  });
  await box.start();
  const { trust, sayOn } = askingAboutClasses(box.client);
  await trust();

  expect(await sayOn("gateway", "/o", "bob")).toBe("gateway bob");
  expect(await sayOn("gateway", "/any-one")).toBe("any");
  expect(await sayOn("gateway", "/guarded", "ada")).toBe("done");
  expect(await sayOn("gateway", "/guarded", "1234")).toBe("done");
  for (const [line, user] of [["/guarded", "bob"], ["/g", "bob"], ["/team:guarded"]]) {
    expect(await sayOn("gateway", line, user)).toContain("admins only");
  }
  for (const line of ["/unlisted", "/mine", "/local"]) {
    expect(await sayOn("gateway", line, "ada")).toContain("not offered on gateway");
  }
  expect([await sayOn("web", "/guarded"), await sayOn("web", "/mine")]).toEqual(["done", "mine"]);
  expect(await sayOn("web", "/local")).toContain("not offered on web");
  expect(await sayOn("tui", "/local")).toBe("local");
  const { commands } = await box.client.request("GET /v1/commands", { query: { transport: "gateway" } });
  expect(commands.map(({ name }) => name)).toEqual(["open", "guarded", "any-one"]);
});

test.concurrent("disable takes names, items and patterns, for every format", async ({ box, expect }) => {
  box.write({
    "~/.extd/extensions/acme-one.ts": saying("one", "one"),
    "~/.extd/extensions/module.ts": answering("wave", "1"),
    "~/.extd/extensions/notes/commands/jot.md": "Jot it down.",
    "~/.extd/extensions/notes/commands/kept.md": "Keep it.",
    "~/.extd/extensions/all.ts": classOf(`
      @Command stays() {} @Command @Alias("g") goes() {} @Command roll() {} @Command("acme-two") two() {}
      @Key("f2") press() {} @Status shown() { return "x"; } @Tool useful() {} @Schedule("1h") hourly() {}
      onChatInput(data) { data.cancel(); } @On("onAIError") hears() {}`),
    "~/.bxagents/bxAgents.yml": {
      extensions: { disable: ["acme-*", "roll", "all:goes", "all:onChatInput", "all:h*"] },
    },
    "~/.extd/config.yml": { disable: ["all:press", "all:shown", "all:useful", "*:wave", "notes:jot"] },
  });
  await box.start();
  const { states, info, say } = askingAboutClasses(box.client);

  expect(await states()).toEqual({ "acme-one": "disabled", all: "active", module: "active", notes: "active" });
  expect(Object.entries((await info("all")).provides).filter(([, names]) => names.length > 0)).toEqual([
    ["commands", ["stays"]],
  ]);
  expect(await say("/g")).toContain("no command named");
  expect((await info("module")).provides.commands).toEqual([]);
  expect((await info("notes")).provides.commands).toEqual(["kept"]);
});

test.concurrent("a taken key is refused by name until it is rebound, and a key runs its own command", async ({
  box,
  expect,
}) => {
  box.write({
    "~/.extd/extensions/a.ts": saying("go", "a", `@Key("ctrl+alt+g")`),
    "~/.extd/extensions/b.ts": saying("go", "b", `@Key(["Alt+Ctrl+G", "f9"])`),
    "~/.extd/extensions/gate.ts": classOf(
      `onChatCommandBefore(data) { if (data.line === "/go") data.cancel("Shut."); }`,
    ),
  });
  await box.start();
  const { keys, notes, press, reload } = askingAboutClasses(box.client);

  expect(await keys("b:")).toEqual({ "b:run": ["f9"] });
  expect(await notes("b")).toContain("The key ctrl+alt+g is taken by a:run, so b:run does not get it.");
  expect([await press("a:run"), await press("b:run")]).toEqual(["Shut.", "b"]);

  box.write({ "~/.bxagents/bxAgents.yml": "chat:\n  keys:\n    a:run: f8\n" });
  await reload();
  expect({ ...(await keys("a:")), ...(await keys("b:")) }).toEqual({ "a:run": ["f8"], "b:run": ["ctrl+alt+g", "f9"] });
  expect(await notes("b")).not.toContain("The key");
});
