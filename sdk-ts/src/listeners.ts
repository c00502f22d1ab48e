/** A set of callbacks. One that throws is reported as an uncaught error, and keeps no other from being called. */
export class Listeners<T = void> {
  // Each is wrapped, so that a function that is added twice counts twice.
  readonly #entries = new Set<{ listener: (value: T) => void }>();

  get size(): number {
    return this.#entries.size;
  }

  /** Returns the function that removes it. */
  add(listener: (value: T) => void): () => void {
    const entry = { listener };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  emit(value: T): void {
    for (const { listener } of this.#entries) {
      try {
        listener(value);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
