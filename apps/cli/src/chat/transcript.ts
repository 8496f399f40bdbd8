import type { ChatEntry } from "@extd/protocol/api/chat";
import { isAside } from "@extd/protocol/asides";
import { drawEntry } from "./draw/entries.ts";
import { type Line, printable } from "./draw/line.ts";
import { settledLength } from "./draw/markdown.ts";
import type { Words } from "./language/words.ts";

/** Something to draw, at whatever width the terminal has by then. */
export type Block = (width: number) => Line[];

/** What has been said, in two parts: blocks that are final, for the scrollback, and a tail that may still change. */
export class Transcript {
  readonly settled: Block[] = [];
  /** In the order of their arrival. */
  #waiting: (ChatEntry | Block)[] = [];
  /** By entry: how much of a streamed text is settled, or how any other entry was settled. */
  readonly #written = new Map<number, number | string>();
  /** Of the entries that are not asides. */
  #newest = 0;
  #lastCommand = -1;

  constructor(private readonly words: Words) {}

  /** A new entry, or a later form of one. */
  put(entry: ChatEntry): void {
    if (!isAside(entry)) this.#newest = Math.max(this.#newest, entry.id);
    const at = this.#waiting.findIndex((item) => "id" in item && item.id === entry.id);
    if (at >= 0) this.#waiting[at] = entry;
    else if (this.#written.get(entry.id) !== gistOf(entry)) this.#waiting.push(entry);
  }

  /** Something of the client's own. */
  add(block: Block): void {
    this.#waiting.push((width) => apart(block(width)));
  }

  say(level: "info" | "warning" | "error", text: string, from?: string): void {
    this.add((width) => drawEntry({ kind: "message", level, text, from }, width, this.words));
  }

  /** Entry ids start again in another conversation. */
  turnPage(): void {
    this.settle(false);
    this.#written.clear();
    this.#newest = 0;
    this.#lastCommand = -1;
  }

  /** Moves on whatever can no longer change. Outside a turn, that is everything. */
  settle(busy: boolean): void {
    this.#settleInOrder(busy);
    // A command does not wait for the agent, and nor should its reply.
    const commands = this.#waiting.filter(isOfCommand);
    this.#waiting = this.#waiting.filter((item) => !isOfCommand(item));
    for (const entry of commands) this.#settleEntry(entry);
  }

  tail(width: number): Line[] {
    return this.#waiting.flatMap((item) => {
      if (typeof item === "function") return item(width);
      if (item.kind !== "agent" && item.kind !== "thought") return this.#block(item)(width);
      const { rest, from } = this.#unsettled(item);
      return this.#block({ ...item, text: rest }, from > 0)(width);
    });
  }

  #settleEntry(entry: ChatEntry): void {
    if (entry.kind === "command") this.#lastCommand = entry.id;
    this.settled.push(this.#block(entry));
    this.#written.set(entry.id, gistOf(entry));
  }

  #settleInOrder(busy: boolean): void {
    for (let item = this.#waiting[0]; item; item = this.#waiting[0]) {
      if (typeof item === "function") {
        this.settled.push(item);
      } else if (item.kind === "agent" || item.kind === "thought") {
        const isGrowing = busy && item.id === this.#newest;
        const { rest, from } = this.#unsettled(item);
        const length = isGrowing ? settledLength(rest) : rest.length;
        if (length > 0) this.settled.push(this.#block({ ...item, text: rest.slice(0, length) }, from > 0));
        this.#written.set(item.id, from + length);
        if (isGrowing) return;
      } else {
        if (busy && item.kind === "tool" && item.status === "running") return;
        this.#settleEntry(item);
      }
      this.#waiting.shift();
    }
  }

  #unsettled({ id, text }: { id: number; text: string }): { rest: string; from: number } {
    const from = Number(this.#written.get(id) ?? 0);
    return { rest: printable(text).slice(from), from };
  }

  #block(content: ChatEntry, continued = false): Block {
    const answersCommand = content.kind === "reply" && content.id === this.#lastCommand + 1;
    return (width) => {
      const lines = drawEntry(content, width, this.words, continued);
      return answersCommand ? lines : apart(lines);
    };
  }
}

/** A settled entry is drawn again only if this changes. An agent may go on updating a tool call that has ended. */
function gistOf(entry: ChatEntry): string {
  return JSON.stringify(entry.kind === "tool" ? [entry.status, entry.output] : entry);
}

function isOfCommand(item: ChatEntry | Block): item is ChatEntry {
  return "kind" in item && (item.kind === "command" || item.kind === "reply");
}

function apart(lines: Line[]): Line[] {
  return lines.length > 0 ? [[], ...lines] : [];
}
