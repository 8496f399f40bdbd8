import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../../../test/support/scratch.ts";
import { replaceText } from "./edit.ts";

test.for([
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-8 with a mark and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("an edit keeps a file as %s", ([, save], { folder }) => {
  const file = join(folder, "config.yml");
  // In UTF-16, one byte of this letter is that of a carriage return.
  writeFileSync(file, save("agent: č\n"));
  replaceText(file, "agent: č\npaths: []\n");
  expect(readFileSync(file)).toEqual(save("agent: č\npaths: []\n"));
});
