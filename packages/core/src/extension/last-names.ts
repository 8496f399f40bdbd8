import { basename } from "node:path";
import { isFolder } from "../state/files.ts";

/** A manifest that no longer parses still belongs to the extension that it last named. */
export class LastNames {
  readonly #byFolder = new Map<string, string>();
  #sweepAt = 64;

  /** `stated` is the name in the folder's manifest, if that can be read. */
  of(folder: string, stated: string | undefined): string {
    if (stated === undefined) return this.#byFolder.get(folder) ?? basename(folder);
    if (this.#byFolder.set(folder, stated).size > this.#sweepAt) {
      // Each install reads its code in a folder that then goes.
      for (const known of this.#byFolder.keys()) if (!isFolder(known)) this.#byFolder.delete(known);
      this.#sweepAt = Math.max(this.#sweepAt, 2 * this.#byFolder.size);
    }
    return stated;
  }
}
