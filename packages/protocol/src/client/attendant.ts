import type { Answer, ClientMessage, Notice, Question } from "../api/questions.ts";

export interface Attendant {
  /** Without this, questions are declined. `withdrawn` aborts if the answer is no longer wanted. */
  onQuestion?(question: Question, from: string, withdrawn: AbortSignal): Promise<Answer>;
  onNotice?(notice: Notice, from: string): void;
}

/** Puts the daemon's questions and notices before an attendant, and sends back its answers. */
export class QuestionDesk {
  readonly #open = new Map<string, AbortController>();

  constructor(
    private readonly attendant: Attendant,
    private readonly send: (questionId: string, answer: Answer) => Promise<unknown>,
  ) {}

  receive(message: ClientMessage): void {
    if (message.type === "notice") this.attendant.onNotice?.(message.notice, message.from);
    else if (message.type === "withdrawn") this.#open.get(message.id)?.abort();
    else if (message.type === "question") void this.#answer(message);
  }

  close(): void {
    for (const withdrawal of this.#open.values()) withdrawal.abort();
  }

  async #answer({ id, question, from }: Extract<ClientMessage, { type: "question" }>): Promise<void> {
    const withdrawal = new AbortController();
    this.#open.set(id, withdrawal);
    try {
      const answer = await this.attendant.onQuestion?.(question, from, withdrawal.signal);
      await this.send(id, answer ?? { action: "decline" });
    } catch {
      // Whoever asked must not be left waiting. If this fails too, the question is already gone.
      await this.send(id, { action: "cancel" }).catch(() => {});
    } finally {
      this.#open.delete(id);
    }
  }
}
