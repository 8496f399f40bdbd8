import { basename, dirname, join, parse, resolve } from "node:path";
import { classFolderAt, type ScriptFiles } from "@extd/protocol/host/folder";
import { isRecord } from "@extd/protocol/json";
import * as z from "zod";
import { readDocument } from "../../config/documents.ts";
import type { Inputs } from "../../config/inputs.ts";
import { TextList } from "../../config/settings.ts";
import { scanFolder } from "../../extension/scan.ts";
import { boxLangNotes } from "./bxagents.ts";

/** A file, or a class's folder, that loads as one extension. */
export interface ScriptEntry {
  path: string;
  files: ScriptFiles;
  name: string;
  /** What xcsh calls it, which differs from `name` in a generic folder. */
  derivedName: string;
  notes: string[];
}

const INDEX_FILES = ["index.ts", "index.js"];
const GENERIC_FOLDERS = ["src", "dist", "lib"];
const CLASS_SIGN = /(\bexport\s+default|\bmodule\.exports\s*=)\s*class\b|["']extd\/sdk["']/;

const Section = z.preprocess(
  (data) => (isRecord(data) ? data : undefined),
  z.object({ extensions: TextList.optional() }).optional(),
);
const PackageManifest = z.object({ name: z.string().catch(""), xcsh: Section, omp: Section, pi: Section });

/** The entries at a file or folder. A file that someone named counts whatever it ends in. */
export function entriesAt(path: string, inputs: Inputs, named: boolean): ScriptEntry[] {
  const kind = inputs.kindOf(path);
  if (kind === "folder") return declaredIn(path, inputs, [], named);
  return kind === "file" && (named || isScriptFile(path)) ? [entryOf(path, inputs)] : [];
}

export function maySchedule({ main, parts = {} }: ScriptFiles, inputs: Inputs): boolean {
  if (Object.keys(parts).some((name) => name.startsWith("schedulers/"))) return true;
  return anyMentions([...(main ? [main] : []), ...Object.values(parts)], /@(\w+\.)?schedule\b/i, inputs);
}

function anyMentions(files: readonly string[], pattern: RegExp, inputs: Inputs): boolean {
  // Without its zero bytes, UTF-16 reads well enough for this.
  return files.some((file) => pattern.test(String(inputs.read(file)).replaceAll("\0", "")));
}

function isScriptFile(path: string): boolean {
  return /(?<!\.d)\.ts$|\.js$/.test(path);
}

/** What a folder's manifest lists, or else its index, or else its classes. `visiting` holds the manifests that led here. */
function declaredIn(folder: string, inputs: Inputs, visiting: readonly string[], named = false): ScriptEntry[] {
  const listed = visiting.includes(folder) ? [] : listedIn(folder, inputs, [...visiting, folder]);
  if (listed.length > 0) return listed;
  const index = INDEX_FILES.map((name) => join(folder, name)).find((path) => inputs.kindOf(path) === "file");
  if (index) return [entryOf(index, inputs)];
  const files = classFolderAt(folder, (path) => inputs.list(path));
  // A named folder of modules may have a commands/ too, and is then to be scanned.
  if (!files || (named && !files.main && !anyMentions(Object.values(files.parts ?? {}), CLASS_SIGN, inputs))) return [];
  const name = basename(folder);
  return [{ path: folder, files, name, derivedName: name, notes: boxLangNotes(folder, inputs) }];
}

function listedIn(folder: string, inputs: Inputs, visiting: readonly string[]): ScriptEntry[] {
  const manifest = manifestOf(folder, inputs);
  const listed = manifest?.xcsh?.extensions ?? manifest?.omp?.extensions ?? manifest?.pi?.extensions ?? [];
  const notes: string[] = [];
  const entries = listed.flatMap((written) => {
    const found = atListedPath(resolve(folder, written), inputs, visiting);
    if (found.length === 0) notes.push(`${join(folder, "package.json")} lists "${written}", where there is no script.`);
    return found;
  });
  return entries.map((entry) => ({ ...entry, notes: [...entry.notes, ...notes] }));
}

function atListedPath(path: string, inputs: Inputs, visiting: readonly string[]): ScriptEntry[] {
  if (inputs.kindOf(path) !== "folder") return entriesAt(path, inputs, true);
  const declared = declaredIn(path, inputs, visiting, true);
  if (declared.length > 0) return declared;
  return scanFolder(path, inputs).flatMap((child) =>
    inputs.kindOf(child) === "folder" ? declaredIn(child, inputs, visiting) : entriesAt(child, inputs, false),
  );
}

function entryOf(path: string, inputs: Inputs): ScriptEntry {
  const { name: stem, dir: folder } = parse(path);
  const derivedName = stem === "index" ? basename(folder) : stem;
  if (stem !== "index" || !GENERIC_FOLDERS.includes(derivedName)) {
    return { path, files: { main: path }, name: derivedName, derivedName, notes: [] };
  }
  const packageFolder = dirname(folder);
  const name = basename(manifestOf(packageFolder, inputs)?.name || packageFolder);
  return { path, files: { main: path }, name, derivedName, notes: [] };
}

function manifestOf(folder: string, inputs: Inputs) {
  return readDocument(inputs, join(folder, "package.json"), PackageManifest)?.value;
}
