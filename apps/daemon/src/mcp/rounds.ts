import { randomBytes } from "node:crypto";
import { Cancellation } from "@extd/protocol/cancellation";
import { ExtdError } from "@extd/protocol/errors";
import { LIMITS } from "@extd/protocol/limits";
import { type Fields, fieldsOf, type LogLevel } from "@extd/protocol/mcp";
import { RPC_CODES, RpcError } from "@extd/protocol/rpc";
import type { Channel } from "./mcp-caller.ts";
import { notification } from "./messages.ts";
import type { Reply } from "./reply.ts";

const WAIT_FOR_INPUT_MS = 10 * 60_000;
const ABANDONED = new ExtdError("failed", "The client gave the request up.");

/** One of the HTTP requests that a modern call is made of. */
export interface Round {
  params: Fields;
  reply: Reply;
  capabilities: Fields;
  logLevel: LogLevel | undefined;
  /** Equal for two rounds only if they are the same request, by the same client, to the same endpoint. */
  identity(): string;
}

interface Waiting {
  call: OpenCall;
  identity: string;
  expiry: NodeJS.Timeout;
}

/**
 * A modern client cannot be sent a request: it is told what is needed, and repeats its own with the answers. The call
 * itself stays open here in the meantime, so its hooks fire once, and a legacy server or a script can ask as well. The
 * client holds only a random handle, good for one use, which leaves it nothing to forge.
 */
export class Rounds {
  readonly #waiting = new Map<string, Waiting>();

  /** Resolves with the result of `start`, or with `input_required`. */
  async run(round: Round, start: (channel: Channel) => Promise<Fields>): Promise<Fields> {
    const { requestState } = round.params;
    const call = requestState === undefined ? new OpenCall(round, start) : this.#resume(String(requestState), round);
    const outcome = await call.advance(round);
    if ("result" in outcome) return outcome.result;

    const handle = randomBytes(32).toString("base64url");
    const expiry = setTimeout(() => this.#take(handle)?.abandon(), WAIT_FOR_INPUT_MS).unref();
    this.#waiting.set(handle, { call, identity: round.identity(), expiry });
    const [oldest = ""] = this.#waiting.keys();
    if (this.#waiting.size > LIMITS.callsWaitingForInput) this.#take(oldest)?.abandon();
    return { resultType: "input_required", inputRequests: outcome.inputRequests, requestState: handle };
  }

  #resume(handle: string, round: Round): OpenCall {
    const call = this.#waiting.get(handle)?.identity === round.identity() ? this.#take(handle) : undefined;
    if (call) return call;
    throw new RpcError(
      RPC_CODES.invalidParams,
      "The requestState has expired, was used, or belongs to another request.",
    );
  }

  #take(handle: string): OpenCall | undefined {
    const waiting = this.#waiting.get(handle);
    clearTimeout(waiting?.expiry);
    this.#waiting.delete(handle);
    return waiting?.call;
  }
}

interface Need {
  request: { method: string; params: Fields };
  resolve(response: unknown): void;
}

class OpenCall implements Channel {
  readonly session = undefined;
  readonly cancellation = new Cancellation();
  readonly #needs = new Map<string, Need>();
  /** Answers that came before their questions, from a client that knew what would be asked. */
  readonly #early: Map<string, unknown> | undefined;
  readonly #result: Promise<Fields>;
  #round: Round;
  #onNeed = (): void => {};
  #unnamed = 0;

  constructor(round: Round, start: (channel: Channel) => Promise<Fields>) {
    this.#round = round;
    const { inputResponses } = round.params;
    this.#early = inputResponses ? new Map(Object.entries(fieldsOf(inputResponses))) : undefined;
    this.#result = start(this);
  }

  get capabilities(): Fields {
    return this.#round.capabilities;
  }

  get logLevel(): LogLevel | undefined {
    return this.#round.logLevel;
  }

  get requestMeta(): Fields {
    return fieldsOf(this.#round.params._meta);
  }

  /** Hands over the round's answers, and waits until the call is done or needs more. */
  advance(round: Round): Promise<{ result: Fields } | { inputRequests: Fields }> {
    this.#round = round;
    // In this era, closing the response is how a request is cancelled.
    round.reply.onClose(() => round.reply.wasDropped && this.abandon());
    const responses = fieldsOf(round.params.inputResponses);
    for (const [key, need] of this.#needs) if (Object.hasOwn(responses, key)) need.resolve(responses[key]);
    return new Promise((resolve, reject) => {
      this.#result.then((result) => resolve({ result }), reject);
      // A little later, so that what is asked together goes out together.
      this.#onNeed = () =>
        setImmediate(() => {
          const inputRequests = Object.fromEntries([...this.#needs].map(([key, { request }]) => [key, request]));
          if (this.#needs.size > 0) resolve({ inputRequests });
        });
      if (this.#needs.size > 0) this.#onNeed();
    });
  }

  abandon(): void {
    this.cancellation.abort(ABANDONED);
  }

  async request(
    method: string,
    params: Fields,
    name: string | undefined,
    withdraw: AbortSignal | undefined,
  ): Promise<unknown> {
    const key = name !== undefined && !this.#needs.has(name) ? name : `extd-${++this.#unnamed}`;
    const early = name === undefined ? undefined : this.#early?.get(name);
    if (name !== undefined && this.#early?.delete(name)) return early;
    const signal = AbortSignal.any([this.cancellation.signal, ...(withdraw ? [withdraw] : [])]);
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        this.#needs.delete(key);
        signal.removeEventListener("abort", abort);
      };
      const abort = (): void => {
        settle();
        reject(signal.reason);
      };
      signal.addEventListener("abort", abort);
      const answer = (response: unknown): void => {
        settle();
        resolve(response);
      };
      this.#needs.set(key, { request: { method, params }, resolve: answer });
      this.#onNeed();
    });
  }

  notify(method: string, params: Fields): void {
    if (method !== "notifications/elicitation/complete") this.#round.reply.send(notification(method, params));
  }
}
