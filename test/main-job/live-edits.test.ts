import { renameSync, rmSync } from "node:fs";
import { answering, asking } from "../support/extensions.ts";
import { test } from "../support/harness.ts";

const HELLO = "~/.extd/extensions/hello.ts";

test.concurrent("creating, saving, breaking and deleting a script are live with no command", async ({
  box,
  expect,
}) => {
  const { say, info, states } = asking(box.client);
  await box.start();
  expect(await states()).toEqual({});

  box.write({ [HELLO]: answering("hello", '"one"') });
  await expect.poll(() => say("/hello")).toBe("one");

  // As editors do that write a copy and move it into place.
  box.write({ "~/draft": answering("hello", '"two"') });
  renameSync(box.path("~/draft"), box.path(HELLO));
  await expect.poll(() => say("/hello")).toBe("two");

  box.write({ [HELLO]: "export default function (pi) {\n  const = 1;\n}\n" });
  await expect
    .poll(() => info("hello"))
    .toMatchObject({ state: "active", reason: expect.stringContaining("hello.ts:2:9") });
  expect(await say("/hello")).toBe("two");

  box.write({ [HELLO]: 'export default function () {\n\n  throw new Error("not today");\n}\n' });
  await expect.poll(async () => (await info("hello")).reason).toMatch(/not today \(.*hello\.ts:3\)/);
  expect(await say("/hello")).toBe("two");

  rmSync(box.path(HELLO));
  await expect.poll(states).toEqual({});
});

test.concurrent("saving an imported file reloads just the extensions that import it", async ({ box, expect }) => {
  const { say, info } = asking(box.client);
  const sources = (value) => ({
    "a.ts": `export const a: number = ${value};`,
    "b.js": `export const b = ${value};`,
    "c.mjs": `export const c = ${value};`,
    "d.cjs": `exports.d = ${value};`,
    "e.json": `{ "e": ${value} }`,
  });
  const imports = Object.keys(sources(0)).map((file) => `import { ${file[0]} } from "../common/${file}";`);
  const write = (file, value) => box.write({ [`~/.extd/common/${file}`]: sources(value)[file] });
  for (const file of Object.keys(sources(0))) write(file, 0);
  box.write({
    "~/.extd/extensions/sum.ts": answering("sum", "a + b + c + d + e", imports.join("\n")),
    "~/.extd/extensions/other.ts": answering("other", "0"),
  });
  await box.start();
  const { started } = await info("other");

  for (const [position, file] of Object.keys(sources(0)).entries()) {
    write(file, 1);
    await expect.poll(() => say("/sum")).toBe(String(position + 1));
  }
  expect(await info("other")).toMatchObject({ started });
});
