import type {
  InstallResult,
  ItemFailure,
  LockChoice,
  UpdatePreview,
  UpdateQuery,
  UpdateRequest,
  UpdateResult,
} from "@extd/protocol/api/install";
import { ExtdError } from "@extd/protocol/errors";
import type { Errand } from "../install/errand.ts";
import { isSameCode, type LockEntry } from "../install/lock-schema.ts";
import type { Marketplaces } from "../install/marketplaces.ts";
import { formatSource } from "../install/source.ts";
import { recordChanges } from "../workspace/changes.ts";
import { attempt } from "./attempt.ts";
import { commit } from "./commit.ts";
import { accept, offer, type Visit } from "./install.ts";
import { planOptions } from "./options.ts";
import { type Origin, originOfEntry, originOfOffer } from "./origin.ts";
import { prepare } from "./prepare.ts";
import { fetchLocked } from "./restore.ts";
import { type Locked, lockedIn, lockedNamed } from "./target.ts";

/** Fetches what the sources have now, and compares its content with what is installed. */
export async function previewUpdates(visit: Visit, { name, ...choice }: UpdateQuery): Promise<UpdatePreview> {
  const { depot, workspace, caller } = visit;
  const preview: UpdatePreview = { updates: [], current: [], failures: [], warnings: [] };
  const latestOf = latestOrigins(depot.marketplaces);
  const check = (locked: Locked) =>
    depot.errand(caller, async (errand) => {
      const origin = await latestOf(locked, errand);
      const prepared = await prepare(locked.target, origin, { name: locked.name, link: locked.entry.linked }, errand);
      const isCurrent =
        prepared.trees.length === 0 && isSameCode(prepared.entry, locked.entry) && !hasMovedPin(origin, locked.entry);
      if (isCurrent) preview.current.push(locked.name);
      else preview.updates.push(await offer(visit, prepared, errand));
    });

  if (name !== undefined) await check(await lockedNamed(workspace, name, choice));
  for (const locked of name === undefined ? await lockedIn(workspace, choice) : []) {
    if (await locked.target.isTrusted(locked.name)) await attempt(locked.name, preview.failures, () => check(locked));
    else
      preview.warnings.push(
        `The project's ${locked.name} is not restored or not trusted, so it was left out. Name it to update it.`,
      );
  }
  return preview;
}

export async function update(visit: Visit, request: UpdateRequest): Promise<UpdateResult> {
  const latestOf = latestOrigins(visit.depot.marketplaces);
  const results: InstallResult[] = [];
  const failures: ItemFailure[] = [];
  const changes = await recordChanges(visit.workspace, async () => {
    for (const { name, project, digest, set } of request.accept) {
      await attempt(name, failures, async () => {
        const locked = await lockedNamed(visit.workspace, name, { project });
        const again = async (errand: Errand) =>
          prepare(locked.target, await latestOf(locked, errand), { name, link: locked.entry.linked }, errand);
        results.push(await accept(visit, locked.target, { digest, set, cwd: request.cwd }, again));
      });
    }
  });
  // What happened during an update that failed has been undone.
  const kept = new Set(results.flatMap((result) => result.changes.map(({ name }) => name)));
  return {
    ...changes,
    changes: changes.changes.filter(({ name }) => kept.has(name)),
    warnings: results.flatMap(({ warnings }) => warnings),
    updated: results.map(({ name }) => name),
    failures,
  };
}

/** Swaps the installed version and the one that it replaced. */
export async function rollback(
  { depot, workspace, caller }: Visit,
  name: string,
  choice: LockChoice,
): Promise<InstallResult> {
  const { target } = await lockedNamed(workspace, name, choice);
  const previous = depot.rollbacks.of(target.root, name);
  if (!previous) throw new ExtdError("not_found", `No earlier version of ${name} was installed on this computer.`);
  const locked = { target, name, entry: previous.entry };
  await depot.errand(caller, async (errand) => depot.keep(await fetchLocked(locked, depot.marketplaces, errand)));
  const path = workspace.environment.store.pathOf(name, previous.entry, target.root);
  const prepared = { ...locked, path, parts: await target.inspect(name, previous.entry), trees: [] };
  // The options come from the present entry, and a linked folder may have been edited since.
  const trusted = previous.trusted && !previous.entry.linked && (await target.isTrusted(name));
  return commit(depot, prepared, await planOptions(prepared, {}), trusted);
}

/** Whether a marketplace now pins another commit, version or archive than the one that is installed. */
export function hasMovedPin({ offered }: Origin, entry: LockEntry): boolean {
  const source = offered?.offer.source;
  if (source?.kind === "git") return source.commit !== undefined && !entry.commit?.startsWith(source.commit);
  if (source?.kind === "npm") return source.wanted !== entry.follows;
  return source !== undefined && formatSource(source) !== entry.source;
}

/** Each marketplace is refreshed once, however many of its plugins are asked about. */
function latestOrigins(marketplaces: Marketplaces): (locked: Locked, errand: Errand) => Promise<Origin> {
  const refreshed = new Map<string, Promise<unknown>>();
  return async ({ entry, target }, errand) => {
    const marketplace = marketplaces.find(entry.marketplace?.split("@")[1] ?? "");
    if (!marketplace || !entry.marketplace) return originOfEntry(entry, target, "latest");
    if (!refreshed.has(marketplace.name)) refreshed.set(marketplace.name, marketplaces.refresh(marketplace, errand));
    await refreshed.get(marketplace.name);
    return originOfOffer(marketplaces.offering(entry.marketplace));
  };
}
