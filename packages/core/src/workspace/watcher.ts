import { basename, dirname } from "node:path";
import { hasChanged, type Input, isInNodeModules } from "../config/inputs.ts";
import { isFolder, realPathOf } from "../state/files.ts";
import { ANY_NAME, FolderWatch } from "./folder-watch.ts";

/** After a save the same folders are wanted again at once, so an unused watch lingers a little. */
const LINGER_MS = 1000;

/** Tells when inputs change. One watch per folder serves every workspace. */
export class Watcher {
  /** Why a folder last could not be watched, if ever one could not. */
  failure: unknown;
  readonly #folders = new Map<string, FolderWatch>();
  readonly #unsynced = new Set<FolderWatch>();
  #sweep: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(private readonly onError: (error: unknown) => void) {}

  /** Calls `onChange` when any of the inputs differs from what was read. Returns how to stop watching. */
  watch(inputs: readonly Input[], onChange: () => void): () => void {
    if (this.#closed) return () => {};
    const watched = inputs.filter((input) => input.watched);
    const known: RealFolders = new Map();
    const stops = watched.map((input) => this.#watchOne(input, onChange, known));
    if (watched.some(hasChanged)) queueMicrotask(onChange);
    return () => {
      for (const stop of stops) stop();
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#sweep);
    await Promise.all([...this.#folders.values()].map((folder) => folder.close()));
  }

  #watchOne(input: Input, onChange: () => void, known: RealFolders): () => void {
    let stops: (() => void)[] = [];
    let stopped = false;
    const anchor = (folders: RealFolders): void => {
      for (const stop of stops) stop();
      stops = anchorsOf(input, folders).map(([folder, name]) => this.#listen(folder, name, listener));
    };
    const listener = (written: boolean): void => {
      if (stopped) return;
      // Some file systems keep times too coarsely for a signature to show a quick second write.
      if ((written && input.aspect === "content") || hasChanged(input)) onChange();
      // A folder on the way to it may have appeared or gone.
      else if (!written) anchor(new Map());
    };
    anchor(known);
    return () => {
      stopped = true;
      for (const stop of stops) stop();
    };
  }

  #listen(path: string, name: string, listener: (written: boolean) => void): () => void {
    const folder = this.#folders.get(path) ?? new FolderWatch(path, (error) => this.#fail(error));
    this.#folders.set(path, folder);
    if (this.#unsynced.size === 0) setImmediate(() => this.#sync());
    this.#unsynced.add(folder);
    const stop = folder.listen(name, listener);
    return () => {
      stop();
      this.#sweep ??= setTimeout(() => this.#closeUnused(), LINGER_MS).unref();
    };
  }

  #fail(error: unknown): void {
    this.failure = error;
    this.onError(error);
  }

  #sync(): void {
    if (!this.#closed) for (const folder of this.#unsynced) folder.sync();
    this.#unsynced.clear();
  }

  #closeUnused(): void {
    this.#sweep = undefined;
    for (const [path, folder] of this.#folders) {
      if (!folder.unused) continue;
      this.#folders.delete(path);
      void folder.close();
    }
  }
}

type Anchor = [folder: string, name: string];
/** For inputs that are anchored at one moment, most of which share their folder. False where there is no folder. */
type RealFolders = Map<string, string | false>;

/** Where a change to the input shows: at its own name, at its link's target, and inside it if it was listed. */
function anchorsOf({ path, aspect }: Input, known: RealFolders): Anchor[] {
  const real = realPathOf(path);
  const anchors = [...new Set([path, real])].map((one) => nearestAnchor(one, known));
  if (aspect === "names" && isFolder(real)) anchors.push([real, ANY_NAME]);
  return anchors.filter(([folder]) => !isInNodeModules(`${folder}/`));
}

/** Something that does not exist yet is watched from the nearest folder that does. */
function nearestAnchor(path: string, known: RealFolders): Anchor {
  const folder = dirname(path);
  const real = known.get(folder) ?? ((isFolder(folder) || folder === path) && realPathOf(folder));
  known.set(folder, real);
  return real ? [real, basename(path)] : nearestAnchor(folder, known);
}
