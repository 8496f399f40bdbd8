import type { ChatState } from "@extd/protocol/api/chat";
import type { Composer } from "../input/composer.ts";
import { type Control, drawEditor } from "../input/dialogs.ts";
import type { Words } from "../language/words.ts";
import { ACCENT, cut, DIM, type Line, type Look, label, type Run, run, spaces, widthOf, wrap } from "./line.ts";

/** The part of the screen that changes. */
export interface Frame {
  above: Line[];
  box: { lines: Line[]; color: Look["color"] } | undefined;
  below: Line[];
}

export interface Scene {
  state: ChatState;
  /** The end of the transcript, which is not final yet. */
  tail: Line[];
  /** Since when something has been going on. */
  activity: { since: number; text: string } | undefined;
  queued: readonly string[];
  dialog: { heading: Run[]; control: Control<unknown> } | undefined;
  composer: Composer;
  /** Takes the place of the usual hint. */
  alert: string | undefined;
}

export const SPINNER_MS = 120;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** The border and the padding. */
const BOX = { columns: 4, rows: 2 };
const COMPLETIONS = 10;
const QUEUED = 3;

/** Whether a dialog's heading leaves room for the rest. One that does not belongs in the scrollback. */
export function fitsInDialog(heading: Run[], width: number, height: number): boolean {
  return wrap(heading, width - BOX.columns).length <= height - 10;
}

/** It is always lower than the terminal, whose scrollback Ink would otherwise wipe. */
export function drawFrame(scene: Scene, width: number, height: number, words: Words): Frame {
  const { state, dialog, composer } = scene;
  const inner = width - BOX.columns;
  let room = height - 1 - BOX.rows;
  const take = (lines: Line[]): Line[] => {
    const taken = lines.slice(Math.max(0, lines.length - Math.max(0, room)));
    room -= taken.length;
    return taken;
  };
  const isCompleting = !dialog && composer.isCompleting;
  const below = take(
    isCompleting
      ? composer.drawCompletions(width, Math.min(COMPLETIONS, Math.ceil(room / 2)))
      : drawFooter(scene, width, words).slice(0, Math.ceil(room / 3)),
  );
  const heading = dialog ? [...wrap(dialog.heading, inner), []] : [];
  const lines = take(
    dialog
      ? [...heading, ...dialog.control.draw(inner, Math.max(2, Math.min(14, room - heading.length)))]
      : drawEditor(composer.editor, "", inner, Math.max(1, Math.ceil(room / 2))),
  );
  const widgets = state.widgets.flatMap((widget) => widget.lines.flatMap((line) => wrap([run(line)], width - 2)));
  const notes = [
    ...(dialog ? [] : drawActivity(scene)),
    ...scene.queued.slice(0, QUEUED).map((text) => [run(`  ${words.queued} `, DIM), label(text.slice(0, 500), DIM)]),
    ...widgets.slice(0, Math.ceil(room / 2)).map((line) => [spaces(2), ...line]),
  ];
  const between = take([[], ...notes.map((line) => cut(line, width))]);
  const color = dialog ? "yellow" : state.plan ? "cyan" : undefined;
  return { above: [...take(scene.tail), ...between], box: { lines, color }, below };
}

function drawActivity({ activity }: Scene): Line[] {
  if (!activity) return [];
  const elapsed = Date.now() - activity.since;
  const seconds = Math.floor(elapsed / 1000);
  const time = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const spinner = SPINNER[Math.floor(elapsed / SPINNER_MS) % SPINNER.length];
  return [[run(`${spinner} `, ACCENT), label(activity.text), run(seconds > 0 ? ` ${time}` : "", DIM)]];
}

/** A hint on the left, and the status on the right. They get a line each if they do not fit into one. */
function drawFooter({ state, dialog, activity, alert }: Scene, width: number, words: Words): Line[] {
  const hint = dialog?.control.hint ?? (activity ? words.busyHint : words.idleHint);
  const left = [alert ? run(alert, { color: "yellow" }) : run(hint, DIM)];
  const items = [
    ...(state.plan ? [run(words.planMode, ACCENT)] : []),
    ...state.status.map(({ text }) => label(text)).filter(({ text }) => text.trim() !== ""),
    label(state.agent ?? words.noAgent, DIM),
    ...(state.context ? [drawContext(state.context, words)] : []),
  ];
  const right = items.flatMap((item, index) => (index > 0 ? [run(" · ", DIM), item] : [item]));
  const gap = width - 4 - widthOf(left) - widthOf(right);
  if (gap >= 2) return [[spaces(2), ...left, spaces(gap), ...right]];
  return [
    cut([spaces(2), ...left], width),
    ...wrap(right, width - 4).map((line) => [spaces(width - 2 - widthOf(line)), ...line]),
  ];
}

function drawContext({ used, size }: { used: number; size: number }, { language }: Words): Run {
  const short = (tokens: number): string => {
    const [unit, suffix] = tokens >= 1e6 ? [1e6, "M"] : tokens >= 1000 ? [1000, "k"] : [1, ""];
    return (tokens / unit).toLocaleString(language, { maximumFractionDigits: 1 }) + suffix;
  };
  if (size <= 0) return run(short(used), DIM);
  const share = Math.round((100 * used) / size);
  return run(`${short(used)}/${short(size)} (${share}%)`, share >= 80 ? { color: "yellow" } : DIM);
}
