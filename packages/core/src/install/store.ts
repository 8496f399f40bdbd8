import { existsSync, renameSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, rmdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Inputs } from "../config/inputs.ts";
import { resolveTypedPath } from "../config/paths.ts";
import { replaceFile, sha256 } from "../state/files.ts";
import type { Dependencies, LockEntry } from "./lock-schema.ts";
import { hashTree } from "./tree-hash.ts";

/** What a lock says about one folder of the store: an extension's, or an npm package's. */
interface LockedTree {
  sha256: string;
  dependencies?: Dependencies | undefined;
}

export interface StoredTree {
  folder: string;
  locked: LockedTree;
}

export interface StagedTree extends StoredTree {
  /** Where it waits to be moved to `folder`. */
  staged: string;
}

const SEAL = ".seal";

/**
 * Installed code, by content, for all workspaces. A folder arrives whole, by a rename, and is never edited.
 *
 * What npm installs differs between systems, so a lock holds the hash of the source alone. A folder with dependencies
 * has a seal beside it, which ties that hash to the hash of all that was installed here.
 */
export class Store {
  /** Told when a folder that `keepOnly` had to spare is no longer in use. */
  onReleased: (() => void) | undefined;
  readonly #holds = new Set<readonly string[]>();
  readonly #staging: string;
  readonly #packages: string;
  #spared = new Set<string>();

  constructor(readonly root: string) {
    this.#staging = join(root, ".staging");
    this.#packages = join(root, ".npm");
  }

  /** Where an installed extension's code is. `workspace` is the folder that holds its lock, if one does. */
  pathOf(name: string, entry: LockEntry, workspace: string | undefined): string {
    return entry.linked ? resolveTypedPath(workspace ?? homedir(), entry.source) : join(this.root, name, idOf(entry));
  }

  packageFolderOf(spec: string, locked: LockedTree): string {
    return join(this.#packages, spec.replace("/", "+"), idOf(locked));
  }

  /** Every folder of the store that an entry needs. */
  treesOf(name: string, entry: LockEntry): StoredTree[] {
    return [
      ...(entry.linked ? [] : [{ folder: this.pathOf(name, entry, undefined), locked: entry }]),
      ...Object.entries(entry.packages ?? {}).map(([spec, locked]) => ({
        folder: this.packageFolderOf(spec, locked),
        locked,
      })),
    ];
  }

  async isIntact({ folder, locked }: StoredTree, inputs = new Inputs()): Promise<boolean> {
    try {
      if (inputs.kindOf(folder) !== "folder") return false;
      const found = (await hashTree(folder, inputs)).sha256;
      if (!locked.dependencies) return found === locked.sha256;
      return inputs.read(folder + SEAL)?.toString() === sealOf(locked, found);
    } catch {
      return false;
    }
  }

  /** A new, empty folder on the store's file system, so that a rename can move things from it. */
  async scratch(): Promise<string> {
    await mkdir(this.#staging, { recursive: true });
    return mkdtemp(`${this.#staging}/`);
  }

  /** Deletes what an earlier daemon had staged. */
  async sweep(): Promise<void> {
    await rm(this.#staging, { recursive: true, force: true });
  }

  /** Whether the store has a staged folder's files already, intact. With dependencies, only the content is compared. */
  async has(tree: StagedTree): Promise<boolean> {
    if (!(await this.isIntact(tree))) return false;
    return !!tree.locked.dependencies || (await hashTree(tree.folder)).shape === (await hashTree(tree.staged)).shape;
  }

  /** Moves a staged folder into its place. What is there already stays, unless it is damaged or differs in shape. */
  async keep(tree: StagedTree): Promise<void> {
    const { staged, folder, locked } = tree;
    if (await this.has(tree)) return;
    const hash = await hashTree(staged);
    await mkdir(dirname(folder), { recursive: true });
    // Nothing is awaited from here on, so the reconciler never sees the gap.
    if (existsSync(folder)) renameSync(folder, `${staged}.replaced`);
    if (locked.dependencies) replaceFile(folder + SEAL, sealOf(locked, hash.sha256));
    renameSync(staged, folder);
  }

  /** Keeps these folders for something that runs from them, until the returned function is called. */
  hold(folders: readonly string[]): () => void {
    const hold = [...folders];
    this.#holds.add(hold);
    return () => {
      this.#holds.delete(hold);
      if (hold.some((folder) => this.#spared.has(folder))) this.onReleased?.();
    };
  }

  /** Deletes every version that is neither listed nor held. It must not run during a `keep`. */
  async keepOnly(used: ReadonlySet<string>): Promise<void> {
    this.#spared = new Set();
    const bin = await this.scratch();
    let discarded = 0;
    for (const parent of [...(await foldersIn(this.root)), ...(await foldersIn(this.#packages))]) {
      for (const folder of (await foldersIn(parent)).filter((one) => !used.has(one))) {
        if ([...this.#holds].some((hold) => hold.includes(folder))) {
          this.#spared.add(folder);
          continue;
        }
        // By a rename, so that a crash leaves no half of a version.
        renameSync(folder, join(bin, String(discarded++)));
        await rm(folder + SEAL, { force: true });
      }
      // It fails while a version is left.
      await rmdir(parent).catch(() => {});
    }
    await rm(bin, { recursive: true, force: true });
  }
}

function idOf({ sha256: hash, dependencies }: LockedTree): string {
  return hash.slice(0, 16) + (dependencies ? `-${sha256(JSON.stringify(dependencies)).slice(0, 16)}` : "");
}

function sealOf(locked: LockedTree, installed: string): string {
  return `${locked.sha256} ${installed}\n`;
}

async function foldersIn(parent: string): Promise<string[]> {
  const children = await readdir(parent, { withFileTypes: true }).catch(() => []);
  return children.filter((one) => one.isDirectory() && !one.name.startsWith(".")).map(({ name }) => join(parent, name));
}
