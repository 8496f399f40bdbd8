import { join } from "node:path";
import type { Layer, LoadError } from "@extd/protocol/api/extensions";
import { CONFIG_TRUST_NAME } from "@extd/protocol/api/trust";
import { sameJson } from "@extd/protocol/json";
import { wildcardMatcher } from "@extd/protocol/patterns";
import { NO_SETTINGS, type Settings } from "../config/settings.ts";
import type { Lock } from "../install/lock-schema.ts";
import { sha256 } from "../state/files.ts";
import { digestOf, type Files, type Subject, type Trust } from "../trust/trust.ts";
import type { SettingsFile, SettingsFiles } from "./settings-files.ts";

/** Everything that the settings files and locks say about a workspace at one moment, and which of it is in force. */
export class Configuration {
  /** Every settings file, trusted or not, in rising precedence. */
  readonly files: readonly SettingsFile[];
  /** The same without the workspace's, unless those are trusted. */
  readonly inForce: readonly SettingsFile[];
  /** The workspace's own settings, as something to trust. Undefined if it has none that say anything. */
  readonly subject: (Subject & { files: Files }) | undefined;
  readonly trusted: boolean;
  readonly errors: readonly LoadError[];
  /** The patterns of `disable` that are about an `extension:item`. */
  readonly disabledItems: readonly string[];
  readonly #disablers: { file: SettingsFile; matches(name: string): boolean }[];
  readonly #matchesItem: (name: string) => boolean;

  constructor(
    root: string | undefined,
    read: SettingsFiles,
    readonly locks: { user: Lock; project: Lock },
    trust: Trust,
  ) {
    this.files = read.files.filter(({ settings }) => !sameJson(settings, NO_SETTINGS));
    const own = this.files.filter(({ layer }) => layer === "project");
    // What a file means is hashed, not its bytes: a new comment or line ending asks for no new consent.
    const files = Object.fromEntries(own.map(({ path, settings }) => [path, sha256(JSON.stringify(stated(settings)))]));
    this.subject = root && own.length > 0 ? { name: CONFIG_TRUST_NAME, path: join(root, ".extd"), files } : undefined;
    this.trusted = !this.subject || trust.covers(this.subject, digestOf(files));
    this.inForce = this.trusted ? this.files : this.files.filter(({ layer }) => layer === "user");
    this.#disablers = this.inForce.map((file) => ({ file, matches: wildcardMatcher(file.settings.disable) }));
    const patterns = this.inForce.flatMap(({ settings }) => settings.disable);
    this.disabledItems = patterns.filter((pattern) => pattern.includes(":"));
    this.#matchesItem = wildcardMatcher(this.disabledItems);

    const untrusted = `is not trusted, so it has no effect. Review it with \`extctl trust ${CONFIG_TRUST_NAME}\`.`;
    const ignored = this.trusted
      ? []
      : own.map(({ path }) => ({ path, error: `${path} ${untrusted}`, untrusted: true }));
    this.errors = [...read.errors, ...ignored];
  }

  lockOf(layer: Layer): Lock {
    return layer === "project" ? this.locks.project : this.locks.user;
  }

  /** The last value that a file in force gives. */
  setting<Value>(pick: (settings: Settings) => Value | undefined): Value | undefined {
    return this.inForce.map(({ settings }) => pick(settings)).findLast((value) => value !== undefined);
  }

  /** Only a pattern with a colon reaches an `extension:item`: `acme-*` is about whole extensions. */
  disablesItem(extension: string, item: string): boolean {
    return this.#matchesItem(`${extension}:${item}`);
  }

  /** A plain name or pattern also disables a command so named, unless it means that command's own extension. */
  disablesCommand(extension: string, command: string): boolean {
    return this.#disablers.some(({ matches }) => matches(command) && !matches(extension));
  }

  isGatewayAdmin(user: string | undefined): boolean {
    return user !== undefined && (this.setting((settings) => settings.gateway?.admins) ?? []).includes(user);
  }

  /** The files in force that disable this name. */
  filesDisabling(name: string, ids: readonly string[] = []): SettingsFile[] {
    return this.#disablers
      .filter(({ file, matches }) => matches(name) || ids.some((id) => file.settings.disabledExtensions.includes(id)))
      .map(({ file }) => file);
  }
}

/** Only what a file sets, so that a key added to extd later changes no digest. */
export function stated(settings: Settings): Record<string, unknown> {
  const defaults: Record<string, unknown> = NO_SETTINGS;
  const entries = Object.entries(settings).filter(([key, value]) => !sameJson(value, defaults[key]));
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
