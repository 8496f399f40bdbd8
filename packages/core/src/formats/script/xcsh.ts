import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { withoutEmptyKeys } from "../../config/empty-keys.ts";
import { resolveTypedPath } from "../../config/paths.ts";
import { Settings, TextList } from "../../config/settings.ts";
import type { Place, SettingsPlace } from "../../extension/format.ts";

/** The keys of xcsh's settings that concern extensions, as extd's own. The rest belongs to the agent. */
const XcshSettings = z
  .preprocess(
    withoutEmptyKeys,
    z.object({
      extensions: TextList.optional(),
      disabledExtensions: TextList.optional(),
      disableExtensionDiscovery: z.boolean().optional(),
    }),
  )
  .transform(({ extensions, ...rest }) => Settings.parse({ paths: extensions, ...rest }));

function agentFolder(): string {
  return resolveTypedPath(homedir(), process.env.PI_CODING_AGENT_DIR || "~/.xcsh/agent");
}

export function xcshFolders(root: string | undefined): Place[] {
  const user: Place = { layer: "user", path: join(agentFolder(), "extensions") };
  return root ? [{ layer: "project", path: join(root, ".xcsh", "extensions") }, user] : [user];
}

export function xcshSettingsFiles(root: string | undefined): SettingsPlace[] {
  const user: SettingsPlace = { layer: "user", path: join(agentFolder(), "config.yml"), schema: XcshSettings };
  return root ? [user, { layer: "project", path: join(root, ".xcsh", "settings.json"), schema: XcshSettings }] : [user];
}
