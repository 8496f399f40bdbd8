import type { Abortable } from "@extd/protocol/cancellation";
import { type Call, haveSameClient } from "./call.ts";

/**
 * A legacy server does not say which call a question of its own belongs to, so it can only be passed on while all calls
 * in flight are one client's. Calls overlap freely until a tool has been seen to ask; from then on that tool runs with
 * no other client's call beside it, except while it waits for its answer, which may take a person minutes.
 */
export class Attribution {
  readonly #running = new Set<Call>();
  /** Calls that are about to ask, or to go on after an answer. They keep other clients' new calls waiting. */
  readonly #claims = new Set<Call>();
  /** One entry for each question that is waiting for its answer. */
  readonly #questions: Call[] = [];
  #waiting: (() => void)[] = [];

  /** `askers` are the subjects seen to ask. The set outlives a process. */
  constructor(private readonly askers: Set<string>) {}

  /** Returns a promise only if the call has to wait. Call `leave` either way. */
  enter(call: Call): Promise<void> | undefined {
    const asks = this.askers.has(call.subject);
    if (asks) this.#claims.add(call);
    return this.#when(call, () => (asks ? this.#isAlone(call) : !this.#isClaimedByOther(call)));
  }

  leave(call: Call): void {
    this.#running.delete(call);
    this.#claims.delete(call);
    if (this.#waiting.length > 0) this.#wake();
  }

  /** The newest call in flight, if all of them are one client's. */
  soleCall(): Call | undefined {
    const call = [...this.#running].at(-1);
    return call && this.#isAlone(call) ? call : undefined;
  }

  /** Has `answer` deal with a question of the server's, if it is certain whose it is. Undefined if not. */
  attribute<T>(answer: (call: Call) => Promise<T>): Promise<T> | undefined {
    const call = this.soleCall();
    for (const suspect of this.#running) this.askers.add(suspect.subject);
    return call && this.#standBy(call, answer);
  }

  async #standBy<T>(call: Call, answer: (call: Call) => Promise<T>): Promise<T> {
    this.#claims.add(call);
    this.#questions.push(call);
    this.#wake();
    try {
      return await answer(call);
    } finally {
      this.#questions.splice(this.#questions.indexOf(call), 1);
      while (this.#running.has(call) && !this.#isAlone(call)) await this.#nextChange();
    }
  }

  #when(call: Call, mayRun: () => boolean): Promise<void> | undefined {
    if (call.ending.aborted) throw call.ending.reason;
    if (!mayRun()) return this.#nextChange(call.ending).then(() => this.#when(call, mayRun));
    this.#running.add(call);
    return undefined;
  }

  #isAlone(call: Call): boolean {
    return [...this.#running].every((other) => haveSameClient(call, other));
  }

  #isClaimedByOther(call: Call): boolean {
    if (this.#claims.size === 0 || this.#questions.length > 0) return false;
    return [...this.#claims].some((other) => !haveSameClient(call, other));
  }

  #nextChange(signal?: Abortable): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      signal?.addEventListener("abort", wake);
      this.#waiting.push(wake);
    });
  }

  #wake(): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    for (const wake of waiting) wake();
  }
}
