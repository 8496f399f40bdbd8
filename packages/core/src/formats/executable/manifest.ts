import { join } from "node:path";
import { parseDuration } from "@extd/protocol/duration";
import { ExtdError } from "@extd/protocol/errors";
import {
  CAPABILITIES,
  type Capability,
  capabilityOfHook,
  PRODUCTIZE_VERSION,
} from "@extd/protocol/executable/capabilities";
import { DEFAULT_PRIORITY } from "@extd/protocol/hooks/catalogue";
import { RUN_HOOKS, type RunHookName } from "@extd/protocol/hooks/run";
import { closestName } from "@extd/protocol/suggest";
import coerce from "semver/functions/coerce.js";
import * as z from "zod";
import { readDocument } from "../../config/documents.ts";
import type { Inputs } from "../../config/inputs.ts";

export const DEFAULT_HOOK_TIMEOUT_MS = 5_000;
const DEFAULT_SHUTDOWN_MS = 10_000;
const LONGEST_MS = 86_400_000;

const text = z.string().trim();
const someText = text.optional();
const required = z.string({ error: ({ input }) => (input === undefined ? "it is required" : undefined) }).trim();
const filled = required.min(1, "it cannot be empty");
const words = z.array(z.string()).default([]);
const variables = z.record(z.string(), z.string()).default({});
const version = required.regex(/^v?\d+(\.\d+){0,2}([-+][\w.+-]+)?$/, "expected a version such as 1.2.0");

function oneOf<Name extends string>(what: string, names: readonly Name[]) {
  const error = ({ input }: { input?: unknown }): string => {
    const closest = closestName(String(input), names);
    return `there is no ${what} "${input}"${closest ? `; did you mean "${closest}"?` : ""}`;
  };
  return required.pipe(z.enum(names, { error }));
}

/** In milliseconds. Zero means the default, as it does for Productize. */
function duration(fallback: number, numbersAreNanoseconds: boolean) {
  return z
    .unknown()
    .optional()
    .transform((written, context) => {
      if (written === undefined || written === "") return fallback;
      const isNumber = numbersAreNanoseconds && typeof written === "number" && written >= 0;
      const ms = isNumber ? written / 1e6 : typeof written === "string" ? parseDuration(written.trim()) : undefined;
      if (ms !== undefined && ms <= LONGEST_MS) return Math.ceil(ms) || fallback;
      context.addIssue({ code: "custom", message: 'expected a duration such as "500ms" or "1m30s", of 24h at most' });
      return z.NEVER;
    });
}

const launch = { fixed_args: words, probe_args: words };

const ProviderEntry = z.strictObject({
  name: filled,
  kind: someText,
  command: someText,
  target: someText,
  display_name: someText,
  setup_agent_name: someText,
  default_model: someText,
  supports_add_dirs: z.boolean().optional(),
  uses_bootstrap_model: z.boolean().optional(),
  docs_url: someText,
  install_hint: someText,
  full_access_mode_id: someText,
  ...launch,
  env: variables,
  metadata: z.record(z.string(), z.unknown()).optional(),
  fallbacks: z.array(z.strictObject({ command: filled, ...launch })).default([]),
  bootstrap: z
    .strictObject({
      model_flag: someText,
      reasoning_effort_flag: someText,
      add_dir_flag: someText,
      default_access_mode_args: words,
      full_access_mode_args: words,
    })
    .prefault({}),
});
export type ProviderEntry = z.infer<typeof ProviderEntry>;

const providers = z.array(ProviderEntry).default([]);
const globs = z.array(
  filled.refine((glob) => !/^\/|(^|\/)\.\.(\/|$)/.test(glob), "it must stay in the extension's folder"),
);

function sections(isJson: boolean) {
  const table = { error: ({ input }: { input?: unknown }) => (input === undefined ? "it is required" : undefined) };
  return z.strictObject({
    extension: z.strictObject(
      {
        name: filled,
        version,
        description: filled,
        min_productize_version: version.refine(
          (minimum) => (coerce(minimum)?.compare(PRODUCTIZE_VERSION) ?? 0) <= 0,
          `it needs a newer host: extd counts as Productize ${PRODUCTIZE_VERSION}`,
        ),
      },
      table,
    ),
    security: z.strictObject({ capabilities: z.array(oneOf("capability", CAPABILITIES)).default([]) }, table),
    subprocess: z
      .strictObject({
        command: filled,
        args: words,
        env: variables,
        shutdown_timeout: duration(DEFAULT_SHUTDOWN_MS, isJson),
        health_check_period: duration(0, isJson),
      })
      .optional(),
    hooks: z
      .array(
        z.strictObject({
          event: oneOf("hook", Object.keys(RUN_HOOKS) as RunHookName[]),
          priority: z.int().min(0).max(1000).default(DEFAULT_PRIORITY),
          required: z.boolean().default(false),
          timeout: duration(DEFAULT_HOOK_TIMEOUT_MS, isJson),
        }),
      )
      .default([]),
    resources: z.strictObject({ skills: globs.default([]), agents: globs.default([]) }).prefault({}),
    providers: z.strictObject({ ide: providers, review: providers, model: providers }).prefault({}),
  });
}

export type Manifest = z.infer<ReturnType<typeof sections>>;
export type Subprocess = NonNullable<Manifest["subprocess"]>;
export type HookEntry = Manifest["hooks"][number];

/** The review providers that the extension's own process serves. */
export function servedProviders({ providers }: Manifest): string[] {
  return providers.review.filter(({ kind }) => kind === "extension").map(({ name }) => name);
}

/** The rules that span sections, each with where it is broken. */
function* contradictions(manifest: Manifest): Generator<[path: PropertyKey[], message: string]> {
  const { security, subprocess, hooks, resources, providers } = manifest;
  const lacks = (capability: Capability): boolean => !security.capabilities.includes(capability);
  const needs = (capability: Capability): string => `it needs "${capability}" among security.capabilities`;

  if (!subprocess && hooks.length > 0) yield [["hooks", 0], "hooks need a [subprocess] section"];
  if (!subprocess && servedProviders(manifest).length > 0) {
    yield [["providers", "review", 0], 'a provider of the kind "extension" needs a [subprocess] section'];
  }
  for (const [index, { event }] of hooks.entries()) {
    if (lacks(capabilityOfHook(event))) yield [["hooks", index, "event"], needs(capabilityOfHook(event))];
  }
  for (const kind of ["skills", "agents"] as const) {
    if (resources[kind].length > 0 && lacks(`${kind}.ship`)) yield [["resources", kind], needs(`${kind}.ship`)];
  }
  for (const sort of ["ide", "review", "model"] as const) {
    for (const [index, { kind, command, target }] of providers[sort].entries()) {
      const at = ["providers", sort, index];
      const isServed = sort === "review" && kind === "extension";
      if (lacks("providers.register")) yield [at, needs("providers.register")];
      if (sort === "ide" && !command) yield [at, "it needs a command"];
      if (sort !== "ide" && !isServed && !target && !command) yield [at, "it needs a target"];
    }
  }
}

export function manifestPathIn(inputs: Inputs, folder: string): string | undefined {
  const paths = ["extension.toml", "extension.json"].map((name) => join(folder, name));
  return paths.find((path) => inputs.kindOf(path) === "file");
}

export function readManifest(inputs: Inputs, path: string): Manifest {
  const document = readDocument(inputs, path, sections(path.endsWith(".json")));
  if (!document) throw new ExtdError("not_found", `${path} is gone.`);
  for (const [at, message] of contradictions(document.value)) {
    throw new ExtdError("invalid_file", `${document.locate(at)}: ${at.join(".")}: ${message}`);
  }
  return document.value;
}

const Named = z.object({ extension: z.object({ name: filled }) });

/** Undefined if the manifest is too broken to tell. */
export function readName(inputs: Inputs, path: string): string | undefined {
  try {
    return readDocument(inputs, path, Named)?.value.extension.name;
  } catch {
    return undefined;
  }
}
