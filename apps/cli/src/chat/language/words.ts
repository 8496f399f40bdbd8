import { languageOf } from "@extd/protocol/languages";
import { de } from "./de.ts";
import { en, type Words } from "./en.ts";
import { es } from "./es.ts";
import { fr } from "./fr.ts";

export type { Words };

export function wordsIn(locale: string): Words {
  return { en, es, fr, de }[languageOf(locale) ?? "en"];
}
