import { homedir } from "node:os";
import type { Format } from "../../extension/format.ts";
import { LastNames } from "../../extension/last-names.ts";
import { productizeFolderOf, whyOffByDefault } from "./enablement.ts";
import type { ExecutableServices } from "./executable.ts";
import { inspectExecutable } from "./inspection.ts";
import { manifestPathIn, readName } from "./manifest.ts";

/** Folders with an `extension.toml` or `extension.json`, whose process speaks Productize's protocol 1. */
export function executableFormat(services: ExecutableServices): Format {
  const lastNames = new LastNames();

  return {
    name: "executable",
    find(path, inputs, named) {
      const manifest = manifestPathIn(inputs, path);
      if (!manifest) return [];
      const name = lastNames.of(path, readName(inputs, manifest));
      const offByDefault = named ? undefined : whyOffByDefault(inputs, path, name);
      return [
        {
          name,
          format: "executable",
          path,
          offByDefault,
          inspect: (context) => inspectExecutable(path, context, services),
        },
      ];
    },
    folders: (root) => [
      { layer: "user", path: productizeFolderOf(homedir()) },
      ...(root ? [{ layer: "project" as const, path: productizeFolderOf(root) }] : []),
    ],
  };
}
