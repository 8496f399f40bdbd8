import { rmSync, symlinkSync } from "node:fs";
import { answering, asking, moduleOf } from "../support/extensions.ts";
import { test } from "../support/harness.ts";

const inFolder = (files, folder = "~/.extd/extensions") =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));

test.concurrent("each failure is a path and an error, and the rest load", async ({ box, expect }) => {
  const { errors, say } = asking(box.client);
  box.write(
    inFolder({
      "a-exits.ts": "process.exit(0);",
      "b-no-factory.ts": "export default 5;",
      "c-früh 100%#.ts": moduleOf('pi.appendEntry("note");'),
      "d-bad-command.ts": moduleOf('pi.registerCommand("two words", {});'),
      "e-no-file.ts": answering("late", "late", 'import { late } from "../lib/late.ts";'),
      "f-no-subpath.ts": moduleOf("x();", 'import { x } from "@mariozechner/pi-tui/inner";'),
      "g-healthy.ts": answering("healthy", '"yes"'),
    }),
  );
  await box.start();

  expect(await errors()).toMatchObject(
    [
      ["a-exits.ts", /process\.exit\(0\) \(.*a-exits\.ts:1\)/],
      ["b-no-factory.ts", /default export is not a function/],
      ["c-früh 100%#.ts", /^ExtensionRuntimeNotInitializedError: appendEntry.*\/c-früh 100%#\.ts:\d\)/],
      ["d-bad-command.ts", /registerCommand: a name is one word \(.*d-bad-command\.ts:3\)/],
      ["e-no-file.ts", /e-no-file\.ts:1:\d+: Could not resolve "\.\.\/lib\/late\.ts"/],
      ["f-no-subpath.ts", /"@mariozechner\/pi-tui\/inner".*not this part/],
    ].map(([file, error]) => ({ path: box.path(`~/.extd/extensions/${file}`), error: expect.stringMatching(error) })),
  );
  expect(await say("/healthy")).toBe("yes");

  box.write({ "~/.extd/lib/late.ts": 'export const late = "arrived";' });
  await expect.poll(() => say("/late")).toBe("arrived");

  // The import leads elsewhere, although no file that was bundled has changed.
  box.write({ "~/one.ts": 'export const late = "one";', "~/two.ts": 'export const late = "two";' });
  for (const target of ["one", "two"]) {
    rmSync(box.path("~/.extd/lib/late.ts"));
    symlinkSync(box.path(`~/${target}.ts`), box.path("~/.extd/lib/late.ts"));
    await expect.poll(() => say("/late")).toBe(target);
  }
});

test.concurrent("scripts are written in any of the usual ways", async ({ box, expect }) => {
  const { say, info } = asking(box.client);
  box.write(
    inFolder({
      "common.js":
        'module.exports = (pi) => pi.registerCommand("common", { handler: () => require("path").basename(__filename) });',
      "compiled.js":
        'exports.__esModule = true; exports.default = (pi) => pi.registerCommand("compiled", { handler: () => "yes" });',
      "waits.ts": answering("waits", "value", 'const value = await Promise.resolve("waited");'),
      "where/index.ts": answering("where", "here", 'import { here } from "./inner/place.js";'),
      "where/inner/place.ts": "export const here = import.meta.url;",
      "dynamic.ts": answering(
        "dynamic",
        '[(await import("node:" + "os")).EOL.length, typeof (await import("typebox/value")).Check]',
      ),
      "quotes.ts": answering("quotes", "text.length + code", 'const code = `\nimport { a } from "b";\n`;'),
      "probes.ts": answering(
        "probes",
        "[typeof pi.unheardOf, typeof Nope]",
        'import { Nope } from "@oh-my-pi/pi-tui";',
      ),
      "labelled.ts": moduleOf('pi.setLabel("My pack");'),
      "fork.ts": answering("fork", "[typeof pi.typebox.Type.Object, typeof pi.zod.object, typeof pi.logger.info]"),
    }),
  );
  await box.start();

  expect(await say("/common")).toBe("common.js");
  expect(await say("/compiled")).toBe("yes");
  expect(await say("/waits")).toBe("waited");
  expect(await say("/where")).toBe(`file://${box.path("~/.extd/extensions/where/inner/place.ts")}`);
  expect(await say("/dynamic")).toBe("1,function");
  expect(await say("/quotes")).toBe('0\nimport { a } from "b";\n');
  expect(await say("/probes")).toBe("undefined,undefined");
  expect((await info("probes")).notes).toEqual([expect.stringMatching(/Nope.*extd does not supply/)]);
  expect(await info("labelled")).toMatchObject({ state: "active", title: "My pack" });
  expect(await say("/fork")).toBe("function,function,function");
});

test.concurrent("a package loads once per host, and trust covers it and what it depends on", async ({
  box,
  expect,
}) => {
  const { say, reload, trust, states } = asking(box.client);
  const counter = (step) =>
    `let count = 0; Object.assign(exports, { next: () => (count += ${step} * require("unit")) });`;
  box.write({
    ...inFolder(
      {
        "counter/package.json": { name: "counter", version: "1.0.0", dependencies: { unit: "1" } },
        "counter/index.js": counter(1),
        "unit/index.js": "module.exports = 1;",
        "typed/package.json": { name: "typed", exports: "./main.ts" },
        "typed/main.ts": 'import { Type } from "typebox"; export const kind: string = Type.String().type;',
      },
      "node_modules",
    ),
    ".extd/extensions/a.ts": answering("a", "next()", 'import { next } from "counter";'),
    ".extd/extensions/b.ts": answering("b", "counter.next()", 'import counter from "counter";'),
    ".extd/extensions/c.ts": answering("c", "kind", 'import { kind } from "typed";'),
  });
  await box.start();
  await trust();

  expect([await say("/a"), await say("/b"), await say("/c")]).toEqual(["1", "2", "string"]);
  await reload("a");
  expect(await say("/a")).toBe("3");

  box.write({ "node_modules/unit/index.js": "module.exports = 10;" });
  await reload();
  expect(await states()).toEqual({ a: "untrusted", b: "untrusted", c: "active" });

  await trust();
  expect([await say("/a"), await say("/b"), await say("/c")]).toEqual(["10", "20", "string"]);

  // A change to another extension leaves their packages unread, and a start reads its own.
  box.write({ "node_modules/unit/index.js": "module.exports = 100;" });
  await reload("c");
  expect(await states()).toEqual({ a: "active", b: "active", c: "active" });
  for (const action of ["disable", "enable"]) {
    await box.client.request(`POST /v1/extensions/:name/${action}`, { params: { name: "a" }, body: {} });
  }
  expect(await states()).toEqual({ a: "untrusted", b: "active", c: "active" });
});

test.concurrent("the bus is synchronous, reaches those loaded later, and forgets the unloaded", async ({
  box,
  expect,
}) => {
  const { say, reload } = asking(box.client);
  box.write(
    inFolder({
      "asker.ts":
        moduleOf(`const ask = () => { const answers = []; pi.events.emit("ask", answers); return answers.join(); };
        let atStart;
        pi.on("session_start", () => { atStart = ask(); });
        pi.registerCommand("ask", { handler: () => atStart + " " + ask() });`),
      "broken.ts": moduleOf('pi.events.on("ask", () => { throw new Error("deaf"); });'),
      "listener.ts": moduleOf('pi.events.on("ask", (answers) => answers.push("heard"));'),
    }),
  );
  await box.start();
  for (let times = 0; times < 5; times++) await reload("listener");

  expect(await say("/ask")).toBe("heard heard");
});

test.concurrent("no call is lost to a reload, and the old instance ends before the new starts", async ({
  box,
  expect,
}) => {
  const { say, reload, logs } = asking(box.client);
  box.write(
    inFolder({
      "slow.ts": moduleOf(`console.log("factory");
        pi.on("session_start", ({ reason }) => console.log("start", reason));
        pi.on("session_shutdown", ({ reason }) => console.log("shutdown", reason));
        pi.registerCommand("slow", { handler: () => new Promise((resolve) => setTimeout(resolve, 5, "done")) });`),
    }),
  );
  await box.start();
  await say("/slow");
  let reloading = true;
  const answers = new Set();
  const callers = Array.from({ length: 4 }, async () => {
    while (reloading) answers.add(await say("/slow"));
  });
  for (let times = 0; times < 2; times++) await reload("slow");
  reloading = false;
  await Promise.all(callers);

  expect(answers).toEqual(new Set(["done"]));
  expect(await logs("slow")).toBe(`factory\nstart startup${"\nshutdown reload\nfactory\nstart reload".repeat(2)}`);
});
