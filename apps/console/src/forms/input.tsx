import type { ComponentChildren } from "preact";
import { Check } from "../ui/controls.tsx";
import { Prose } from "../ui/text.tsx";
import type { Draft, Field } from "./fields.ts";

interface InputProps {
  id: string;
  field: Field;
  draft: Draft;
  problem: string | undefined;
  aside: ComponentChildren;
  onChange(draft: Draft): void;
}

export function Input(props: InputProps) {
  const { id, field, problem, aside } = props;
  const isBox = field.type === "boolean";
  return (
    <div class="field">
      <div class="field-title">
        {isBox && <Control {...props} />}
        <label for={id}>{field.title}</label>
        {field.required && !isBox && <small>required</small>}
        <span class="field-aside">{aside}</span>
      </div>
      {!isBox && <Control {...props} />}
      <div id={`${id}-about`} class="field-about">
        {problem && <p class="field-problem">{problem}</p>}
        {field.description && <Prose text={field.description} />}
      </div>
    </div>
  );
}

function Control({ id, field, draft, problem, onChange }: InputProps) {
  const { type, choices, secret, multiline, placeholder, required } = field;
  const common = { id, "aria-describedby": `${id}-about`, "aria-invalid": problem !== undefined };
  if (typeof draft === "boolean") {
    return <input {...common} type="checkbox" checked={draft} onChange={() => onChange(!draft)} />;
  }
  if (Array.isArray(draft)) {
    return (
      <fieldset {...common} class="choices" aria-label={field.title} tabIndex={-1}>
        {choices?.map(({ value, label }) => {
          const others = draft.filter((ticked) => ticked !== String(value));
          return (
            <Check
              key={label}
              checked={others.length < draft.length}
              onChange={(on) => onChange(on ? [...others, String(value)] : others)}
            >
              {label}
            </Check>
          );
        })}
      </fieldset>
    );
  }
  const text = {
    ...common,
    value: draft,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
  };
  if (choices) {
    return (
      <select {...text}>
        {(!required || draft === "") && <option value="">{required ? "Choose…" : "Not set"}</option>}
        {choices.map(({ value, label }) => (
          <option key={label} value={String(value)}>
            {label}
          </option>
        ))}
      </select>
    );
  }
  if (type === "json" || type === "array" || multiline) {
    const form = type === "json" ? "JSON" : type === "array" ? "One on each line" : undefined;
    const rows = Math.min(12, Math.max(multiline ? 5 : 2, draft.split("\n").length));
    return <textarea {...text} class="mono" rows={rows} spellcheck={false} placeholder={form} />;
  }
  if (secret) return <input {...text} type="password" autocomplete="new-password" placeholder={placeholder} />;
  return <input {...text} type="text" autocomplete="off" spellcheck={false} placeholder={placeholder} />;
}
