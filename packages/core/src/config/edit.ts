import { existsSync, readFileSync } from "node:fs";
import { ExtdError, messageOf } from "@extd/protocol/errors";
import { encodingOf } from "@extd/protocol/text";
import * as yaml from "yaml";
import * as z from "zod";
import { replaceFile } from "../state/files.ts";
import { parseDocument, readText } from "./documents.ts";
import { Inputs } from "./inputs.ts";
import { BOM, encodeText } from "./text.ts";

/** `replaceText`, or something that does more around it. */
export type Save = (path: string, text: string) => void;

const AnyMapping = z.record(z.string(), z.unknown());

/** Changes a YAML file in place, keeping its comments. It is read again first, and left alone if it does not parse. */
export function editYaml(path: string, edit: (document: yaml.Document) => void, save: Save = replaceText): void {
  const text = readText(new Inputs(), path) ?? "";
  try {
    parseDocument(path, text, AnyMapping);
  } catch (error) {
    throw new ExtdError("invalid_file", messageOf(error), "Nothing was changed. Fix the file, then try again.");
  }
  const document: yaml.Document = yaml.parseDocument(text);
  const print = (): string => document.toString({ lineWidth: 0, flowCollectionPadding: false });
  const before = print();
  edit(document);
  if (print() !== before) save(path, print());
}

/** Like `setIn`, but also through a key that has nothing after it. */
export function setInYaml(document: yaml.Document, location: readonly string[], value: unknown): void {
  if (!yaml.isMap(document.contents)) document.contents = document.createNode({});
  for (let depth = 1; depth < location.length; depth++) {
    const parent = location.slice(0, depth);
    if (!yaml.isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
  }
  document.setIn(location, document.createNode(value));
}

/** Deletes a key, and the mappings that this leaves empty. */
export function deleteInYaml(document: yaml.Document, location: readonly string[]): void {
  if (location.length === 0 || !document.hasIn(location)) return;
  document.deleteIn(location);
  const parent = document.getIn(location.slice(0, -1));
  if (yaml.isMap(parent) && parent.items.length === 0) deleteInYaml(document, location.slice(0, -1));
}

/** Writes text with the encoding, byte order mark and line endings that the file has now. */
export function replaceText(path: string, text: string): void {
  const before = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const encoding = encodingOf(before);
  const old = new TextDecoder(encoding, { ignoreBOM: true }).decode(before);
  const marked = (old.startsWith(BOM) ? BOM : "") + (old.includes("\r") ? text.replaceAll("\n", "\r\n") : text);
  replaceFile(path, encodeText(marked, encoding));
}
