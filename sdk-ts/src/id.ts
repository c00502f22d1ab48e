/** A random id, such as for a new thread. Unlike `crypto.randomUUID`, it also works on pages served over plain HTTP. */
export function createId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36).padStart(7, "0")).join("");
}
