import { ExtdError } from "@extd/protocol/errors";
import { closestName } from "@extd/protocol/suggest";
import type { Entry, Version } from "./entry.ts";
import type { Slot } from "./slot.ts";

/** Starts an extension after those that it names, and keeps it running only while they are. */
export class Dependencies {
  /** What each version said as it started. */
  readonly #named = new WeakMap<Version, readonly string[]>();
  /** The versions whose only fault is an unmet dependency. */
  readonly #unmet = new WeakSet<Version>();
  /** By name. An edit may have overtaken such a version, but its slot cannot move on while it waits. */
  readonly #waiting = new Map<string, Version>();
  readonly #consequences = new Set<Promise<void>>();
  #anyNamed = false;

  constructor(private readonly slots: ReadonlyMap<string, Slot>) {}

  async await(version: Version, names: readonly string[]): Promise<void> {
    if (names.length === 0) return;
    this.#anyNamed = true;
    this.#named.set(version, names);
    // The last of a circle to speak sees it whole, and does not wait, so the others are not kept waiting either.
    this.#waiting.set(version.entry.identity.name, version);
    if (!this.#circleThrough(version)) await Promise.all(names.map((name) => this.slots.get(name)?.converge()));
    this.#waiting.delete(version.entry.identity.name);
    const problem = this.#problemOf(version);
    if (!problem) return;
    this.#unmet.add(version);
    throw new ExtdError("failed", problem);
  }

  /** After a slot has changed: stops what has lost a dependency, and starts what now has them all. */
  review(): void {
    for (const slot of this.#anyNamed ? this.slots.values() : []) {
      const { serving } = slot;
      const isGone = (name: string): boolean => !this.slots.get(name)?.serving && !this.slots.get(name)?.moving;
      const lost = serving && !serving.ended && this.#named.get(serving.version)?.some(isGone);
      if (lost) serving.interrupt();
      const ready = slot.entries
        .flatMap(({ latest, lastGood }) => [latest ?? [], lastGood ?? []].flat())
        .filter((version) => version.failure && this.#unmet.has(version) && !this.#problemOf(version));
      for (const version of ready) {
        this.#unmet.delete(version);
        version.failure = undefined;
      }
      if (!lost && ready.length === 0) continue;
      const done: Promise<void> = slot.converge().finally(() => this.#consequences.delete(done));
      this.#consequences.add(done);
    }
  }

  /** Puts each entry after those of its own layer that it runs on. The order among the layers stays. */
  inLoadOrder(entries: readonly Entry[]): readonly Entry[] {
    if (!this.#anyNamed) return entries;
    const seen = new Set<Entry>();
    const ordered: Entry[] = [];
    const place = (entry: Entry): void => {
      if (seen.has(entry)) return;
      seen.add(entry);
      const version = this.slots.get(entry.identity.name)?.serving?.version;
      for (const name of (version?.entry === entry && this.#named.get(version)) || []) {
        const first = this.slots.get(name)?.serving?.version.entry;
        if (first?.identity.layer === entry.identity.layer) place(first);
      }
      ordered.push(entry);
    };
    for (const entry of entries) place(entry);
    return ordered;
  }

  /** Resolves once whatever `review` set off is live. */
  async settled(): Promise<void> {
    while (this.#consequences.size > 0) await Promise.all(this.#consequences);
  }

  #problemOf(version: Version): string | undefined {
    const circle = this.#circleThrough(version);
    if (circle) return `Its dependencies form a cycle: ${circle.join(" → ")}. Remove one of them.`;
    const name = this.#named.get(version)?.find((one) => !this.slots.get(one)?.serving);
    if (name === undefined) return undefined;
    if (this.slots.get(name)?.entries.length) {
      return `It depends on "${name}", which is not active. It will start when that is: see \`extctl list\`.`;
    }
    const closest = closestName(name, this.slots.keys());
    return `It depends on "${name}", which is missing. ${closest ? `Did you mean "${closest}"?` : "Install it."}`;
  }

  #circleThrough(version: Version): string[] | undefined {
    const own = version.entry.identity.name;
    const visited = new Set<string>();
    const follow = (from: Version | undefined, path: string[]): string[] | undefined => {
      for (const name of (from && this.#named.get(from)) ?? []) {
        if (name === own) return [...path, name];
        if (visited.has(name)) continue;
        visited.add(name);
        const circle = follow(this.#waiting.get(name) ?? this.#speakerFor(name), [...path, name]);
        if (circle) return circle;
      }
      return undefined;
    };
    return follow(version, [own]);
  }

  /** The version that is running or being started or, with none, the one that failed. */
  #speakerFor(name: string): Version | undefined {
    const entries = this.slots.get(name)?.entries ?? [];
    return entries.map((entry) => entry.viableVersion()).find(Boolean) ?? entries.find(({ latest }) => latest)?.latest;
  }
}
