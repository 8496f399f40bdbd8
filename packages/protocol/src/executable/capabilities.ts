import type { RunHookName } from "../hooks/run.ts";
import { LIMITS } from "../limits.ts";

export const PROTOCOL_VERSION = "1";
/** The version of Productize that extd stands in for. */
export const PRODUCTIZE_VERSION = "0.3.0";
/** One message, in either direction. */
export const MAX_MESSAGE_BYTES = LIMITS.executableMessageBytes;

export const CAPABILITIES = [
  "events.read",
  "events.publish",
  "prompt.mutate",
  "plan.mutate",
  "agent.mutate",
  "job.mutate",
  "run.mutate",
  "review.mutate",
  "artifacts.read",
  "artifacts.write",
  "tasks.read",
  "tasks.create",
  "runs.start",
  "memory.read",
  "memory.write",
  "providers.register",
  "skills.ship",
  "agents.ship",
  "subprocess.spawn",
  "network.egress",
] as const;
export type Capability = (typeof CAPABILITIES)[number];

/** An extension states these, but nothing stops one that does not. */
export const DECLARED_ONLY: readonly Capability[] = ["subprocess.spawn", "network.egress"];

type Family<Hook> = Hook extends `${infer Prefix}.${string}` ? Prefix : never;

/** What it takes to handle a hook, even only to observe it. */
export function capabilityOfHook(hook: RunHookName): Capability {
  const family = hook.slice(0, hook.indexOf(".")) as Family<RunHookName>;
  return family === "artifact" ? "artifacts.write" : `${family}.mutate`;
}

/** What each Host API method takes. */
export const HOST_CAPABILITIES = {
  "host.events.subscribe": "events.read",
  "host.events.publish": "events.publish",
  "host.tasks.list": "tasks.read",
  "host.tasks.get": "tasks.read",
  "host.tasks.create": "tasks.create",
  "host.runs.start": "runs.start",
  "host.artifacts.read": "artifacts.read",
  "host.artifacts.write": "artifacts.write",
  "host.prompts.render": undefined,
  "host.memory.read": "memory.read",
  "host.memory.write": "memory.write",
} as const satisfies Record<string, Capability | undefined>;
export type HostMethod = keyof typeof HOST_CAPABILITIES;

export function isHostMethod(name: string): name is HostMethod {
  return Object.hasOwn(HOST_CAPABILITIES, name);
}
