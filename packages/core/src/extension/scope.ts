type Cleanup = () => unknown;

/** Owns everything that something registered or started. Disposing it undoes them, newest first, past any error. */
export class Scope {
  readonly #cleanups: Cleanup[] = [];
  #disposal: Promise<void> | undefined;

  constructor(private readonly onError: (error: unknown) => void) {}

  get disposed(): boolean {
    return this.#disposal !== undefined;
  }

  /** Returns how to call it off. Whatever arrives after disposal is undone at once, so nothing late can leak. */
  defer(cleanup: Cleanup): () => void {
    if (this.disposed) void this.#run(cleanup);
    else this.#cleanups.push(cleanup);
    return () => {
      const position = this.#cleanups.indexOf(cleanup);
      if (position >= 0) this.#cleanups.splice(position, 1);
    };
  }

  dispose(): Promise<void> {
    this.#disposal ??= Promise.resolve().then(async () => {
      for (const cleanup of this.#cleanups.splice(0).reverse()) await this.#run(cleanup);
    });
    return this.#disposal;
  }

  async #run(cleanup: Cleanup): Promise<void> {
    try {
      await cleanup();
    } catch (error) {
      this.onError(error);
    }
  }
}
