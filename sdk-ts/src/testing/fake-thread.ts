import { applyOp, emptyState } from "../client/patch.js";
import { isSettled } from "../client/run.js";
import type { Address } from "../client/watches.js";
import type { AgentContract, ToolName } from "../contract.js";
import { createId } from "../id.js";
import { Listeners } from "../listeners.js";
import { actionsOf } from "../parts.js";
import type * as wire from "../wire.gen.js";
import { FakeCall } from "./fake-call.js";

const noUsage: wire.Usage = { inputTokens: 0, outputTokens: 0 };

/** A thread whose agent is played by a test. Whatever the test does here, the client's watchers see. */
export class FakeThread<C extends AgentContract = AgentContract> {
  readonly address: Address;
  /** Told of each batch of ops, or of none when the thread is deleted. */
  readonly changes = new Listeners<wire.Op[] | undefined>();
  state: wire.ThreadState = emptyState;
  readonly #answers = new Map<string, (answer: wire.Answer) => void>();
  #position = 0;

  constructor(address: Address) {
    this.address = address;
  }

  /** Adds a user's message, and starts a run if none is going. A send from the client does this too. */
  user(text: string, fields: Partial<wire.Message> = {}): wire.Message {
    return this.#add("user", [{ type: "text", text }], fields);
  }

  /** Adds to the text that the agent is writing. */
  stream(text: string): this {
    const last = this.state.messages.at(-1);
    if (last?.streaming) this.apply({ op: "append", messageId: last.id, text });
    else this.#add("assistant", [{ type: "text", text }], { streaming: true });
    return this;
  }

  /** Writes a whole answer and completes the run. */
  reply(text: string): this {
    return this.stream(text).settle();
  }

  /** Has the agent call a tool. */
  call<Name extends ToolName<C>>(name: Name, input: C["tools"][Name]["input"]): FakeCall<C["tools"][Name]> {
    const message = this.#endMessage() ?? this.#add("assistant", []);
    return new FakeCall(this as FakeThread, message, name, input);
  }

  /** Ends the run, and closes the actions that wait. */
  settle(status: "completed" | "failed" | "cancelled" = "completed", error?: wire.ErrorInfo): this {
    this.#endMessage();
    const run = { ...this.run(), status, error, endedAt: Date.now() };
    this.apply({ op: "actions", pendingActions: [], childActions: [] }, { op: "run", run });
    return this.describe({ status: "idle" });
  }

  /** The run that is going. One is started if there is none. */
  run(): wire.Run {
    const last = this.state.runs.at(-1);
    if (last && !isSettled(last)) return last;
    const begun = { runId: createId(), number: this.state.runs.length + 1, createdAt: Date.now() };
    const run: wire.Run = { ...begun, status: "running", usage: noUsage, totalUsage: noUsage };
    this.apply({ op: "run", run });
    this.describe({ status: "running" });
    return run;
  }

  /** Sets fields of the thread's summary, such as its title. */
  describe(fields: Partial<wire.ThreadSummary>): this {
    const now = Date.now();
    const first = { ...this.address, status: "idle", listVisibility: "visible", version: 0, createdAt: now } as const;
    const held = this.state.thread ?? first;
    return this.apply({ op: "thread", thread: { ...held, version: held.version + 1, updatedAt: now, ...fields } });
  }

  /** Lists an action, as a child's if it names another thread, and gives the client's answer to it. */
  ask(action: wire.Action): Promise<wire.Answer> {
    this.#editActions((open) => [...open, action]);
    return new Promise((resolve) => this.#answers.set(action.actionId, resolve));
  }

  /** Takes a claim or an answer from the client. Returns false if the action is not open to it. */
  takeAction(actionId: string, answer: wire.Answer | "claim"): boolean {
    const action = actionsOf(this.state).find((it) => it.actionId === actionId);
    if (!action || (answer === "claim" && action.claimed)) return false;
    const left = answer === "claim" ? [{ ...action, claimed: true }] : [];
    this.#editActions((open) => open.flatMap((it) => (it === action ? left : [it])));
    if (answer !== "claim") this.#answers.get(actionId)?.(answer);
    return true;
  }

  /** Deletes the thread. */
  clear(): void {
    this.state = emptyState;
    this.changes.emit(undefined);
  }

  /** Makes any change that a server can. */
  apply(...ops: wire.Op[]): this {
    this.state = ops.reduce(applyOp, this.state);
    this.changes.emit(ops);
    return this;
  }

  #editActions(edit: (open: wire.Action[]) => wire.Action[]): void {
    const open = edit(actionsOf(this.state));
    const isOwn = (action: wire.Action): boolean => action.threadId === this.address.threadId;
    this.apply({ op: "actions", pendingActions: open.filter(isOwn), childActions: open.filter((it) => !isOwn(it)) });
    this.describe({ status: open.length > 0 ? "waiting" : "running" });
  }

  #add(role: wire.Role, parts: wire.Part[], fields?: Partial<wire.Message>): wire.Message {
    this.#endMessage();
    const { runId } = this.run();
    const message = {
      id: createId(),
      role,
      position: ++this.#position,
      runId,
      createdAt: Date.now(),
      parts,
      ...fields,
    };
    this.apply({ op: "message", message });
    return message;
  }

  /** Marks the message that is being written as whole, and returns it. */
  #endMessage(): wire.Message | undefined {
    const last = this.state.messages.at(-1);
    if (!last?.streaming) return undefined;
    const { streaming: _, ...message } = last;
    this.apply({ op: "message", message });
    return message;
  }
}
