import { expect, test } from "vitest";
import { firstDraft, optionField, readDraft, schemaFields } from "./fields.ts";

test("an optional argument that may be null gets the input of its other type", () => {
  const maybeText = { anyOf: [{ type: "string" }, { type: "null" }], default: null };
  const properties = {
    text: maybeText,
    count: { type: ["integer", "null"] },
    tags: { anyOf: [{ type: "array", items: { type: "string" } }, { type: "null" }] },
    either: { type: ["string", "number"] },
    needed: maybeText,
  };
  const fields = schemaFields({ properties, required: ["needed"] });
  expect(fields.map(({ type }) => type)).toEqual(["string", "integer", "array", "json", "json"]);
  expect(fields.map((field) => readDraft(field, undefined))).toEqual([
    undefined,
    undefined,
    undefined,
    undefined,
    null,
  ]);
});

test("editing a list keeps the commas in its items", () => {
  const field = optionField("tags", { type: "string", multiple: true }, ["a,b", "c"]);
  expect(readDraft(field, `${firstDraft(field)}\n\nd\n`)).toEqual(["a,b", "c", "d"]);
  expect(readDraft(field, " \n")).toBeUndefined();
});
