// The fixture's model does what the last message tells it to. These write such messages.

/** One thing that the model does within a step. */
export type Piece =
  | { say: string }
  | { call: { tool: string; input: unknown } }
  | { wait: string }
  | { fail: string }
  | { flake: [string, Piece] };

/**
 * A message or a task that has the model take these steps, one a request. A step is one piece or several. After the last
 * step the model answers `Results: ` and that step's results. To any other message it answers `You said: ` and its text.
 */
export function script(...steps: (Piece | Piece[])[]): string {
  return JSON.stringify(steps.map((step) => [step].flat()));
}

/** Streams a text, word by word. */
export const say = (text: string): Piece => ({ say: text });

/** Calls a tool. */
export const call = (tool: string, input: unknown): Piece => ({ call: { tool, input } });

/** Hands a task to a child of the roster. */
export const delegate = (agent: string, task: string, options: object = {}): Piece =>
  call("subagent", { agent, task, ...options });

/** Pauses until the command `openGate` names this gate. */
export const wait = (gate: string): Piece => ({ wait: gate });

/** Fails the request for good, with a provider's text. */
export const fail = (cause: string): Piece => ({ fail: cause });

/** On the first attempt only: streams a text, waits at a gate, and breaks off in a way that is retried. */
export const flake = (text: string, pause: Piece): Piece => ({ flake: [text, pause] });
