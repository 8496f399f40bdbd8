import type { ChatEntry, ChatOptions } from "../api/chat.ts";
import { ExtdError } from "../errors.ts";
import type { Chat, ChatListener } from "./chat.ts";
import type { Client } from "./client.ts";

const RETRY_MS = 300;

export interface ReconnectingListener extends ChatListener {
  /** The connection was lost, or is back. */
  onConnection?(connected: boolean): void;
}

/**
 * A chat that outlives restarts of the daemon. Back in the same conversation, the listener gets the entries that it
 * missed, and no second `onOpened`. Nothing is sent again, since it may have run.
 */
export class ReconnectingChat {
  /** The latest connection. While that is lost it still has the history and the state, and its requests fail. */
  current!: Chat;
  connected = true;
  /** Resolves after `close`. Rejects if the daemon is back and refuses the chat. */
  ended!: Promise<void>;
  #closed = false;

  private constructor(
    private readonly client: Client,
    private readonly options: ChatOptions,
    private readonly listener: ReconnectingListener,
  ) {}

  static async open(client: Client, options: ChatOptions, listener: ReconnectingListener): Promise<ReconnectingChat> {
    const chat = new ReconnectingChat(client, options, listener);
    chat.current = await client.chat(options, listener);
    chat.ended = chat.#keepOpen();
    return chat;
  }

  close(): void {
    this.#closed = true;
    this.current.close();
  }

  async #keepOpen(): Promise<void> {
    for (;;) {
      await this.current.closed;
      if (this.#closed) return;
      this.#announce(false);
      let conversation: string | undefined = this.current.conversation.id;
      for (const lost = this.current; this.current === lost; ) {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        if (this.#closed) return;
        try {
          this.current = await this.client.chat({ ...this.options, conversation }, this.#catchingUp(lost));
        } catch (error) {
          const code = error instanceof ExtdError ? error.code : undefined;
          if (code === "not_found" && conversation) conversation = undefined;
          else if (code !== "unreachable") throw error;
        }
      }
      if (this.#closed) return this.current.close();
      this.#announce(true);
    }
  }

  #announce(connected: boolean): void {
    this.connected = connected;
    this.listener.onConnection?.(connected);
  }

  #catchingUp(lost: Chat): ChatListener {
    const { listener } = this;
    let isFirst = true;
    return {
      // Not spread, which would lose the methods of a class's instance.
      onEntry: listener.onEntry?.bind(listener),
      onState: listener.onState?.bind(listener),
      onNotice: listener.onNotice?.bind(listener),
      onQuestion: listener.onQuestion?.bind(listener),
      onOpened(conversation, entries) {
        const isBack = isFirst && conversation.id === lost.conversation.id;
        isFirst = false;
        if (!isBack) return listener.onOpened?.(conversation, entries);
        const known = new Map<number, ChatEntry>(lost.entries.map((entry) => [entry.id, entry]));
        for (const entry of entries) {
          const before = known.get(entry.id);
          const hasChanged = before && "status" in before && "status" in entry && before.status !== entry.status;
          if (!before || hasChanged) listener.onEntry?.(entry, undefined);
          else if ("text" in before && "text" in entry && entry.text.length > before.text.length) {
            listener.onEntry?.(entry, entry.text.slice(before.text.length));
          }
        }
      },
    };
  }
}
