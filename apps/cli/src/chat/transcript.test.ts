import fc from "fast-check";
import { expect, test } from "vitest";
import { drawEntry } from "./draw/entries.ts";
import { widthOf } from "./draw/line.ts";
import { wordsIn } from "./language/words.ts";
import { Transcript } from "./transcript.ts";

const words = wordsIn("en");
const textOf = (lines) =>
  lines.map((line) =>
    line
      .map(({ text }) => text)
      .join("")
      .trimEnd(),
  );
const BLOCKS = [
  "# A heading",
  "Some **bold** words, `code`, ~5 or ~6 and [a link](https://example.com/a/long/address/that/does/not/fit).",
  "日本語のテキストは空白なしで折り返されます 👩‍👩‍👧 é\x1b[31m red\x1b[0m\x07",
  "- one\n  - nested\n- [x] done",
  "```sh\nif true; then\n\n\techo hi\nfi\n```",
  "| A | B |\n|---|--:|\n| a rather long cell that has to wrap | 12 |",
  "> quoted\n> twice",
  "---",
];

test("a text looks the same however it was cut on its way, and fits the terminal", () => {
  const blocks = fc.shuffledSubarray(BLOCKS, { minLength: 1 });
  const property = fc.property(
    blocks,
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: 24, max: 200 }),
    (parts, step, width) => {
      const text = parts.join("\n\n");
      const transcript = new Transcript(words);
      for (let end = step; end < text.length + step; end += step) {
        transcript.put({ id: 1, ts: "", kind: "agent", text: text.slice(0, end) });
        transcript.settle(true);
      }
      const whileBusy = [...transcript.settled.flatMap((block) => block(width)), ...transcript.tail(width)];
      transcript.settle(false);
      const lines = transcript.settled.flatMap((block) => block(width));
      expect(textOf(lines)).toEqual(["", ...textOf(drawEntry({ kind: "agent", text }, width, words))]);
      expect(textOf(whileBusy)).toEqual(textOf(lines));
      expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width);
      expect(textOf(lines).join("")).not.toMatch(/\p{Cc}/u);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a tool's diff is shown from its first hunk, and long output is cut", () => {
  const diffs = [{ path: "a.ts", diff: "--- a.ts\n+++ a.ts\n@@ -1 +1 @@\n-old\n+new\n" }];
  const tool = { kind: "tool", tool: "edit", label: "Edit a.ts", status: "failed", diffs, output: "x\n".repeat(9) };
  expect(textOf(drawEntry(tool, 80, words))).toEqual([
    "✗ Edit a.ts (failed)",
    "  └ -old",
    ...["+new", ..."xxxxx", "… 4 more lines"].map((line) => `    ${line}`),
  ]);
  expect(textOf(drawEntry({ ...tool, label: "Patch" }, 80, words))[1]).toBe("  └ a.ts");
});

test("a table with too many columns for the terminal loses no cell", () => {
  const columns = [..."ABCDEF"];
  const reply = { kind: "grid", text: "", columns, rows: [columns.map((name) => name.repeat(12))] };
  expect(textOf(drawEntry({ kind: "reply", reply }, 30, words))).toEqual(
    columns.map((name) => `  ${name}: ${name.repeat(12)}`),
  );
});
