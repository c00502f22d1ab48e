// Applies the server's changes to a thread's state. Whatever a change does not touch keeps its identity.
import type { Message, Op, ThreadState } from "../wire.gen.js";

/** The state of a thread that does not exist yet. */
export const emptyState: ThreadState = { messages: [], runs: [], pendingActions: [], childActions: [] };

/** The state after one op. */
export function applyOp(state: ThreadState, op: Op): ThreadState {
  switch (op.op) {
    case "thread":
      return { ...state, thread: op.thread };
    case "message": {
      const { id, position } = op.message;
      const others = state.messages.filter((message) => message.id !== id);
      // Adding one from a page that is not loaded would leave a hole in the transcript.
      if (others.length === state.messages.length && position < (state.before ?? position)) return state;
      return { ...state, messages: insert(others, op.message, "position") };
    }
    case "remove":
      return { ...state, messages: state.messages.filter((message) => message.id !== op.messageId) };
    case "part":
      return edit(state, op.messageId, ({ parts }) => ({ parts: parts.toSpliced(op.index, 1, op.part) }));
    case "append":
      return edit(state, op.messageId, ({ parts }) => {
        const last = parts.at(-1);
        return { parts: last && "text" in last ? parts.with(-1, { ...last, text: last.text + op.text }) : parts };
      });
    case "child":
      return edit(state, op.messageId, ({ children = [] }) => {
        const index = children.findLastIndex((child) => child.runId === op.child.runId);
        return { children: index < 0 ? [...children, op.child] : children.with(index, op.child) };
      });
    case "run": {
      const others = state.runs.filter((run) => run.runId !== op.run.runId);
      return { ...state, runs: insert(others, op.run, "number") };
    }
    case "actions":
      return { ...state, pendingActions: op.pendingActions, childActions: op.childActions };
    default:
      // From a newer server.
      return state;
  }
}

/** The fresh messages, as the objects already held wherever those say the same. */
export function reuse(held: Message[], fresh: Message[]): Message[] {
  const byId = new Map(held.map((message) => [message.id, message]));
  return fresh.map((message) => {
    const known = byId.get(message.id);
    return known && JSON.stringify(known) === JSON.stringify(message) ? known : message;
  });
}

function edit(state: ThreadState, id: string, change: (message: Message) => Partial<Message>): ThreadState {
  const index = state.messages.findLastIndex((message) => message.id === id);
  const message = state.messages[index];
  return message ? { ...state, messages: state.messages.with(index, { ...message, ...change(message) }) } : state;
}

function insert<Key extends string, T extends Record<Key, number>>(sorted: T[], item: T, key: Key): T[] {
  return sorted.toSpliced(sorted.findLastIndex((other) => other[key] <= item[key]) + 1, 0, item);
}
