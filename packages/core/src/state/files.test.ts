import { readdirSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../../../test/support/scratch.ts";
import { replaceFile, sweepStagedFile } from "./files.ts";

test("what a kill leaves of a write is deleted at the next start", ({ folder }) => {
  const link = join(folder, "link");
  sweepStagedFile(link);
  let staged: string | undefined;
  class Observed extends Uint8Array {
    get byteLength() {
      staged = readlinkSync(link);
      return super.byteLength;
    }
  }
  replaceFile(join(folder, "lock"), new Observed(3));
  expect([staged, readdirSync(folder)]).toEqual([expect.stringMatching(/lock\.\w+\.tmp$/), ["lock"]]);

  writeFileSync(staged, "half");
  symlinkSync(staged, link);
  sweepStagedFile(link);
  expect(readdirSync(folder)).toEqual(["lock"]);
});
