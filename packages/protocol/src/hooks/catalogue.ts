import * as z from "zod";
import { CONVERSATION_HOOKS } from "./conversation.ts";
import type { HookDefinition } from "./definition.ts";
import { RUN_HOOKS } from "./run.ts";

/** Every hook that extd can fire. */
export const HOOKS = { ...CONVERSATION_HOOKS, ...RUN_HOOKS } satisfies Record<string, HookDefinition>;

export type HookName = keyof typeof HOOKS;
export type HookPayload<Name extends HookName> = z.infer<(typeof HOOKS)[Name]["payload"]>;
/** A payload as it is given to be fired, before the defaults are filled in. */
export type HookInput<Name extends HookName> = z.input<(typeof HOOKS)[Name]["payload"]>;
export type HookPatch<Name extends HookName> = (typeof HOOKS)[Name] extends { patch: infer Patch }
  ? z.infer<Patch>
  : never;

export function isHookName(name: string): name is HookName {
  return Object.hasOwn(HOOKS, name);
}

export const HookName = z.custom<HookName>((name) => typeof name === "string" && isHookName(name), "unknown hook");

export function patchSchemaOf(name: HookName): z.ZodObject | undefined {
  const definition: HookDefinition = HOOKS[name];
  return definition.patch;
}

/** Handlers run from the lowest priority to the highest. */
export const DEFAULT_PRIORITY = 500;
