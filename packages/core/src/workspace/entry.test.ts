import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Entry } from "./entry.ts";
import { Watched } from "./watched.ts";
import { Watcher } from "./watcher.ts";

/** An extension whose manifest is saved in the middle of its first `saves` inspections. */
function savedWhileRead(saves) {
  const folder = mkdtempSync(join(tmpdir(), "extd-test-"));
  const watcher = new Watcher(console.error);
  onTestFinished(() => watcher.close().finally(() => rmSync(folder, { recursive: true })));
  const manifest = join(folder, "manifest");
  writeFileSync(manifest, "v");
  const inspect = async ({ inputs }) => {
    const read = inputs.read(manifest).toString();
    if (read.length <= saves) writeFileSync(manifest, `${read}+`);
    return { read, files: { [manifest]: inputs.read(manifest).toString() } };
  };
  return new Entry({}, { inspect }, undefined, {}, new Watched(watcher, () => {}));
}

test("an inspection that a save cut through is made again, for all who wait for it", async () => {
  const entry = savedWhileRead(1);
  for (const { inspection, isTorn } of await Promise.all([entry.inspect(), entry.inspect()])) {
    expect([inspection.read, Object.values(inspection.files), isTorn]).toEqual(["v+", ["v+"], false]);
  }
});

test("files that never stop changing do not hold it up", async () => {
  expect(await savedWhileRead(Infinity).inspect()).toMatchObject({ isTorn: true });
});
