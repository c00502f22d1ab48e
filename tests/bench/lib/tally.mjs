// Counts the tokens of one turn as a client receives them. Deltas may be merged or split anywhere.
import { now } from "./clock.mjs";
import { CHILD_TOKENS, CHILDREN, PARENT_TOKENS } from "./scenario.mjs";

const newStream = (prefix) => ({ prefix, count: 0, pending: "" });

export class Tally {
  #startedAt = now();
  #firstChildTokenAt;
  #latencies = [];
  #children = new Map();
  #parent = newStream("p");

  /** New text from the child identified by `id`. */
  child(id, text) {
    if (!text) return;
    this.#firstChildTokenAt ??= now();
    if (!this.#children.has(id)) this.#children.set(id, newStream("c"));
    this.#read(this.#children.get(id), text);
  }

  /** New text from the parent. */
  parent(text) {
    if (text) this.#read(this.#parent, text);
  }

  result(bytes) {
    return {
      childTokens: [...this.#children.values()].map((stream) => stream.count),
      parentTokens: this.#parent.count,
      bytes,
      startedAt: this.#startedAt,
      firstChildTokenAt: this.#firstChildTokenAt,
      endedAt: now(),
      latencies: this.#latencies,
    };
  }

  // A token is "c17 ", or "c17@<emit time> " when paced.
  #read(stream, delta) {
    const text = stream.pending + delta;
    let start = 0;
    for (let end = text.indexOf(" "); end !== -1; start = end + 1, end = text.indexOf(" ", start)) {
      const token = text.slice(start, end);
      const at = token.indexOf("@");
      const expected = stream.prefix + stream.count++;
      if ((at === -1 ? token : token.slice(0, at)) !== expected)
        throw new Error(`expected token ${expected}, got "${token}"`);
      if (at !== -1) this.#latencies.push(now() - Number(token.slice(at + 1)));
    }
    stream.pending = text.slice(start);
  }
}

export function assertComplete({ childTokens, parentTokens }) {
  const childrenDone = childTokens.length === CHILDREN && childTokens.every((count) => count === CHILD_TOKENS);
  if (childrenDone && parentTokens === PARENT_TOKENS) return;
  throw new Error(
    `incomplete turn: got child tokens [${childTokens}] and ${parentTokens} parent tokens, ` +
      `wanted ${CHILDREN} x ${CHILD_TOKENS} and ${PARENT_TOKENS}`,
  );
}
