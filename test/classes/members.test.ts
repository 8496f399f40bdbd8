import { test } from "../support/harness.ts";
import { askingAboutClasses, classOf } from "./support.ts";

test.concurrent("each decorator takes four forms, in either case, and the object form wins", async ({
  box,
  expect,
}) => {
  box.write({
    "~/.extd/extensions/forms.ts": classOf(
      `@Command bare() { return "bare"; }
       @command("valued") @hint("by value") @alias("v") @transports("web") a() {}
       @Command(["listed", "l"]) @Hint(["by", "array"]) @Alias(["l2", "l3"]) @Transports(["tui", "web"]) b() {}
       @Command({ name: "object", hint: "wins", aliases: "o", complete: ["red", "blue"] })
       @Hint({ hint: "loses" }) @Alias({ aliases: ["o"] }) @Transports({ transports: "tui" }) c() {}
       @Command("short") @Hint @Alias @Transports theLongName() {}
       @Command() #hidden() { return "private"; }
       @Command field = (_context, text) => text;
       @Admin idle() {}

       @Key unbound() {}
       @key("F5") one() { return "one"; }
       @Key(["f6", "Shift + Control + K"]) @Hint("both") two() {}
       @Key({ keys: ["f7", "ctrl-g"], name: "three" }) d() {}

       @Status first() { return 1; }
       @status("second") e() { return "2"; }
       @Status(["third", "fourth"]) f() { return "3"; }
       @Status({ name: "fifth" }) async g() { return "5"; }

       @Tool @Hint("says so") plain() { return "plain"; }
       @Tool(z.object({ n: z.number() })) double({ n }) { return { twice: 2 * n }; }
       @Tool page() { return { type: "doc", content: [] }; }
       @Tool("broken") h() { throw new Error("no luck"); }`,
      `import { alias, command, hint, key, status, transports } from "extd/sdk"; import * as z from "zod";`,
    ),
    "~/.extd/extensions/typo.ts": classOf(`@Command({ admn: true }) wipe() {}`),
    "~/.extd/extensions/misspelt.ts": classOf(`@Comand wipe() {}`, `import { Comand } from "extd/sdk";`),
    "~/.extd/extensions/fields.ts": classOf(
      `@Tool({ input: { n: z.number() } }) add() {}`,
      `import * as z from "zod";`,
    ),
    "~/.extd/extensions/timed.ts": classOf(`@Schedule(["09:30", "every 5 minutes"]) remind() {}`),
    "~/.extd/extensions/twins.ts": classOf(`@Schedule("1h") a() {} @Schedule({ name: "a", every: "2h" }) b() {}`),
    "~/.extd/extensions/reserved.ts": classOf(`@Command register() {}`),
    "~/.extd/extensions/misplaced.ts": classOf(`@Command static wipe() {}`),
  });
  await box.start();
  const { commands, say, notes, keys, press, status, call, info } = askingAboutClasses(box.client);

  const all = ["tui", "web", "gateway"];
  expect(Object.fromEntries((await commands("forms")).map(({ name, extension, ...rest }) => [name, rest]))).toEqual({
    bare: { aliases: [], transports: all },
    listed: { hint: "by array", aliases: ["l", "l2", "l3"], transports: ["tui", "web"] },
    object: { hint: "wins", aliases: ["o"], transports: ["tui"] },
    short: { hint: "the long name", aliases: ["theLongName"], transports: all },
    hidden: { aliases: [], transports: all },
    field: { aliases: [], transports: all },
  });
  expect([await say("/hidden"), await say("/field  a  b ")]).toEqual(["private", "a  b"]);
  expect(await say("/v")).toContain("not offered on tui");
  const { completions } = await box.client.request("GET /v1/completions", { query: { line: "/object r" } });
  expect(completions.map(({ line }) => line)).toEqual(["/object red"]);
  expect((await notes("forms")).split("\n")).toEqual([
    'On c, @Hint conflicts with the "hint" in @Command({…}), which wins.',
    "On idle, @Admin does nothing without @Command.",
    '"ctrl-g" is no shortcut, so forms:three does not get it. Write one such as ctrl+g or f5.',
  ]);

  expect(await keys("forms")).toEqual({
    "forms:unbound": [],
    "forms:one": ["f5"],
    "forms:two": ["f6", "ctrl+shift+k"],
    "forms:three": ["f7"],
  });
  expect(await press("forms:one")).toBe("one");
  expect(Object.values(await status())).toEqual(["1", "2", "3", "3", "5"]);

  expect((await call("plain")).content).toEqual([{ type: "text", text: "plain" }]);
  expect((await call("double", { n: 4 })).content[0].text).toBe('{"twice":8}');
  expect((await call("page")).content[0].text).toBe('{"type":"doc","content":[]}');
  expect(await call("broken")).toEqual({ isError: true, content: [{ type: "text", text: "no luck" }] });

  expect(await info("typo")).toMatchObject({ state: "failed", reason: expect.stringMatching(/wipe.*admn/) });
  expect((await info("misspelt")).reason).toContain("It imports Comand from extd/sdk, which extd does not supply.");
  expect((await info("fields")).reason).toMatch(/decorators of add.*z\.object/);
  const { schedules } = await box.client.request("GET /v1/schedules");
  expect(schedules.map(({ timing }) => timing)).toEqual([{ cron: "30 9 * * *" }, { everyMs: 300_000 }]);
  expect((await info("twins")).reason).toContain('two tasks named "a"');
  expect((await info("reserved")).reason).toContain('@Command("register")');
  expect((await info("misplaced")).reason).toContain("@Command belongs on a method that is not static");
});

test.concurrent("replies are data, a throw is a warning, and a failing status is noted once", async ({
  box,
  expect,
}) => {
  box.write({
    "~/.extd/extensions/market.ts": classOf(`@Command size() { return "the market's"; }`),
    "~/.extd/extensions/shop.ts": classOf(`
      @Command pairs(context) { return context.reply().keyValues(new Map([["a", 1]]), "Pairs"); }
      @Command pick(context) { return context.reply().choose([{ label: "Yes", line: "/pairs" }]); }
      @Command async crash() { throw new Error("out of stock"); }
      @Command({ complete() { throw new Error("no list"); } }) odd() { return { kind: "grid" }; }
      @Command async sure(context) { return [context.hasUI, await context.ui.confirm("Sure?")].join(); }
      @Command size(context) { return context.reply().choose(["big"]); }
      @Status broken() { throw new Error("no till"); }
      @Status stuck() { return new Promise(() => {}); }
      @Status fine() { return "open"; }
      register(registry) {
        registry.command("more", () => void registry.command("late", { run: () => "late", aliases: ["l"] }));
        registry.key("f2", () => "opened", { name: "open" });
        registry.on(["onChatCommandAfter"], (data) => data.name === "late" && data.replace(data.reply.text + "!"));
      }`),
  });
  await box.start();
  const { reply, say, status, notes, logs, press } = askingAboutClasses(box.client);

  expect(await reply("/pairs")).toEqual({
    kind: "keyValues",
    title: "Pairs",
    pairs: [{ key: "a", value: "1" }],
    text: "Pairs\na: 1",
  });
  expect(await reply("/pick")).toMatchObject({ kind: "choose", choices: [{ label: "Yes", line: "/pairs" }] });
  expect(await reply("/shop:size")).toMatchObject({
    text: "big: /shop:size big",
    choices: [{ line: "/shop:size big" }],
  });
  expect(await reply("/crash")).toEqual({
    kind: "warn",
    text: expect.stringMatching(/^shop failed: out of stock \(.*shop\.ts:7\)$/),
  });
  expect(await reply("/odd")).toMatchObject({ kind: "warn", text: expect.stringContaining("columns") });
  await box.client.request("GET /v1/completions", { query: { line: "/odd x" } });
  expect(await notes("shop")).toContain("Completing /odd failed: no list");
  expect(await say("/sure")).toBe("false,false");
  await say("/more");
  expect([await say("/l"), await press("shop:open")]).toEqual(["late!", "opened"]);

  expect(await Promise.all([status(), status()])).toEqual([{ "shop:fine": "open" }, { "shop:fine": "open" }]);
  expect((await notes("shop")).match(/no till/g)).toHaveLength(1);
  expect((await logs("shop")).match(/no till/g)).toHaveLength(1);
});

test.concurrent("methods named after events hear them, with their fields, cancel and replace", async ({
  box,
  expect,
}) => {
  const session = { agent: "a", transport: "tui" };
  const turn = { text: "hi", transport: "web" };
  const heard = [
    ["session.post_start", session, "onChatSessionStart"],
    ["session.pre_end", session, "onChatSessionEnd"],
    ["session.post_change", { change: "new", line: "/new", transport: "tui" }, "onChatConversationChange"],
    ["turn.pre_start", turn, "onChatTurnStart", "beforeAIAgentRun"],
    ["turn.post_end", { ...turn, reply: "yo", status: "completed" }, "onChatTurnEnd", "afterAIAgentRun"],
    ["turn.on_error", { error: "down" }, "onAIError"],
  ];
  const listeners = heard.flatMap(([, , ...names]) =>
    names.map((name) => `${name}(data) { this.seen.${name} = data; }`),
  );
  box.write({
    "~/.extd/extensions/ears.ts": classOf(`
      seen = {};
      ${listeners.join("\n")}
      @Command dump() { return JSON.stringify(this.seen); }
      @Command echo(_context, text) { return text; }
      onChatInput(data) { data.text === "stop" ? data.cancel("Stopped.") : data.replace(data.text + "?"); }
      onChatCommandBefore(data) { this.before = data; if (data.arguments === "no") data.cancel("Not that."); }
      onChatCommandAfter(data) { if (data.name === "echo") data.replace(JSON.stringify([this.before, data])); }
      beforeAIToolExecute(data) { data.replace({ command: data.input.command + " second" }); }
      @On({ event: "tool.pre_call", priority: 1 }) first(data) { data.replace({ input: { command: "first" } }); }
      @On afterAIToolExecute(data) { data.replace("hidden"); }
      @On(["onChatInptu", "nobodysPoint"]) deaf() {}
      afterAIModelInvoke() {}
      preProcess() {}
      onClick() {}`),
    "~/.extd/extensions/clumsy.ts": classOf(`
      onChatInput() { throw new Error("tripped"); }
      @On({ events: ["beforeAIToolExecute"], required: true, priority: 0 })
      guard(data) { if (data.tool === "write") throw new Error("unsure"); }`),
  });
  await box.start();
  const { hook, say, sayOn, shell, notes } = askingAboutClasses(box.client);

  for (const [name, payload] of heard) await hook(name, payload);
  expect(JSON.parse(await say("/dump"))).toEqual(
    Object.fromEntries(heard.flatMap(([, payload, ...names]) => names.map((name) => [name, payload]))),
  );

  expect(await hook("chat.pre_input", { text: "why" })).toMatchObject({
    payload: { text: "why?" },
    errors: [{ extension: "clumsy" }],
  });
  expect(await notes("clumsy")).toContain("Its onChatInput handler failed: tripped");
  expect(await hook("chat.pre_input", { text: "stop" })).toMatchObject({ cancelled: true, reason: "Stopped." });
  expect(await say("/echo no")).toBe("Not that.");
  const command = { line: "/echo it", name: "echo", transport: "web" };
  expect(JSON.parse(await sayOn("web", "/echo it"))).toEqual([
    { ...command, arguments: "it" },
    { ...command, reply: { kind: "ok", text: "it" } },
  ]);

  expect((await shell("ls")).payload.input).toEqual({ command: "first second" });
  expect((await hook("tool.pre_call", { tool: "write", input: {} })).reason).toMatch(/guard "clumsy" failed.*unsure/);
  const after = await hook("tool.post_call", { tool: "read", input: {}, result: { content: [] } });
  expect(after.payload.result.content).toEqual([{ type: "text", text: "hidden" }]);

  const noted = await notes("ears");
  expect(noted.match(/(?<=listens to ")\w+/g)).toEqual([
    "onChatInptu",
    "nobodysPoint",
    "afterAIModelInvoke",
    "preProcess",
  ]);
  expect(noted).toContain('Did you mean "onChatInput"?');
});

test.concurrent("a point is heard by other classes, whenever its owner loads", async ({ box, expect }) => {
  box.write({
    "~/.extd/extensions/a-listener.ts": classOf(`
      onSold(data) { data.by.push("named"); }
      @On({ event: "onSold", priority: 1 }) early(data) { data.by.push("early"); throw new Error("oops"); }`),
  });
  await box.start();
  const { say, notes, reload } = askingAboutClasses(box.client);
  expect(await notes("a-listener")).toContain('"onSold", which extd never fires');

  box.write({
    "~/.extd/extensions/till.ts": classOf(`
      customInterceptionPoints = ["onSold"];
      @Command async sell(_context, point) { const data = { by: [] }; await announce(point, data); return data.by.join(); }`),
  });
  await reload();
  expect(await notes("a-listener")).toBe("");
  expect(await say("/sell onSold")).toBe("early,named");
  expect(await notes("a-listener")).toContain("Its early handler failed: oops");
  expect(await say("/sell onBought")).toContain('No extension declares the point "onBought"');

  box.write({ "~/.extd/config.yml": { disable: ["a-listener:early"] } });
  await expect.poll(() => say("/sell onSold")).toBe("named");
});
