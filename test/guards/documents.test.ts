import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readDocument, readText } from "@extd/core/config/documents";
import { LooseFrontMatter, parseFrontMatter } from "@extd/core/config/front-matter";
import { Inputs } from "@extd/core/config/inputs";
import { LIMITS } from "@extd/protocol/limits";
import { expect } from "vitest";
import * as z from "zod";
import { test } from "../support/scratch.ts";

const VALUE = { name: "café ☕", text: "one\ntwo\n" };
const YAML = "name: café ☕\ntext: |\n  one\n  two\n";
const FILES = {
  "a.yml": `# Comment\n${YAML}`,
  "a.json": `// Comment\n${JSON.stringify(VALUE, null, "\t")}\n`,
  "a.toml": '# Comment\nname = "café ☕"\ntext = """\none\ntwo\n"""\n',
  "a.md": `---\n${YAML}---\nThe\nbody\n`,
};
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const ENCODINGS = [(text) => text, (text) => `\ufeff${text}`, utf16, (text) => utf16(text).swap16()];

function read(path: string) {
  if (!path.endsWith(".md")) return readDocument(new Inputs(), path, z.unknown()).value;
  const text = readText(new Inputs(), path);
  const [strict, lenient] = [parseFrontMatter(path, text, z.unknown()), new LooseFrontMatter(text)];
  expect([strict.body, lenient.body, lenient.text("name")]).toEqual(["The\nbody", "The\nbody", VALUE.name]);
  return strict.fields;
}

test.for(Object.entries(FILES))("%s reads the same however it was saved", ([name, text], { folder }) => {
  for (const encode of ENCODINGS) {
    for (const ending of ["\n", "\r\n", "\r"]) {
      for (const framed of [text, `\n\n${text}`, ...(name === "a.yml" ? [] : [text.trimEnd()])]) {
        writeFileSync(join(folder, name), encode(framed.replaceAll("\n", ending)));
        expect(read(join(folder, name))).toEqual(VALUE);
      }
    }
  }
});

const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const laughs = Array.from({ length: 12 }, (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`);

test.for([
  ["large.yml", "#".repeat(LIMITS.documentBytes + 1), "4 MiB (documentBytes)"],
  ["deep.yml", `a: ${nested(100_000)}`, "(nestingDepth)"],
  ["deep.json", `{"a": ${nested(100_000)}}`, "(nestingDepth)"],
  ["deep.toml", `a = ${nested(100_000)}`, "(nestingDepth)"],
  ["deeper-than-allowed.json", `{"a": ${nested(LIMITS.nestingDepth)}}`, "(nestingDepth)"],
  ["dotted.toml", `${"a.".repeat(20_000)}a = 1`, "(nestingDepth)"],
  ["circle.yml", "a: &a { b: *a }", "(nestingDepth)"],
  [
    "repeated.yml",
    `${Array.from({ length: 5000 }, (_, key) => `k${key}: 1\n`).join("")}k0: 2`,
    ':5001:1: not valid YAML: the key "k0"',
  ],
  ["laughs.yml", ["a0: &a0 x", ...laughs].join("\n"), "alias"],
])("%s is refused by name", ([name, text, limit], { folder }) => {
  writeFileSync(join(folder, name), text);
  expect(() => read(join(folder, name))).toThrow(limit);
});
