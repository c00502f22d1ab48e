import type { Roster, ToolContract } from "../contract.js";
import { createId } from "../id.js";
import type * as wire from "../wire.gen.js";
import type { FakeThread } from "./fake-thread.js";

type RosterKey<T extends ToolContract> = T extends { roster: infer R extends Roster } ? keyof R & string : string;

/** A child's card. Name at least its roster key and its thread. */
type ChildFields<T extends ToolContract> = Partial<Omit<wire.SubagentToolData, "agent">> & {
  agent: RosterKey<T>;
  threadId: string;
};

/** A tool call that a test moves along. */
export class FakeCall<T extends ToolContract = ToolContract> {
  readonly toolCallId = createId();
  readonly #thread: FakeThread;
  readonly #message: wire.Message;
  readonly #name: string;
  readonly #children = new Map<string, wire.SubagentToolData>();
  #fields: { input: unknown; data?: unknown };
  #state: object = { state: "input-available" };

  /** Made by `FakeThread.call`. The call becomes the next part of the message. */
  constructor(thread: FakeThread, message: wire.Message, name: string, input: unknown) {
    this.#thread = thread;
    this.#message = message;
    this.#name = name;
    this.#fields = { input };
    this.#show();
  }

  /** Sets its progress data. */
  progress(data: T["data"]): this {
    this.#fields.data = data;
    return this.#show();
  }

  /** Shows or updates the one child of a subagent call. */
  subagent(fields: ChildFields<T>): this {
    return this.progress(this.#card(fields));
  }

  /** Shows or updates one of many children, as a workflow does. */
  child(fields: ChildFields<T>): this {
    this.#thread.apply({ op: "child", messageId: this.#message.id, child: this.#card(fields) });
    return this;
  }

  /** Waits for a person. The call goes on, or is denied, when the client answers. */
  async askApproval(): Promise<wire.Answer> {
    const id = createId();
    this.#show({ state: "approval-requested", approval: { id } });
    const answer = await this.#wait("approval", id);
    const { decision, reason, input = this.#fields.input } = answer;
    this.#fields.input = input;
    const denied = { state: "output-denied", approval: { id, approved: false, reason } };
    this.#show(decision === "approve" ? { state: "input-available" } : denied);
    return answer;
  }

  /** Waits for a browser. The call ends with what the client answers. */
  async askClient(): Promise<wire.Answer> {
    const answer = await this.#wait("client", createId());
    if (answer.error === undefined) this.finish(answer.output);
    else this.fail(answer.error);
    return answer;
  }

  finish(output: T["output"]): this {
    return this.#show({ state: "output-available", output });
  }

  fail(errorText: string, errorCode: wire.ErrorCode = "tool_error"): this {
    return this.#show({ state: "output-error", errorText, errorCode });
  }

  #card(fields: ChildFields<T>): wire.SubagentToolData {
    const { toolCallId } = this;
    const first = { runId: createId(), toolCallId, status: "running" as const, startedAt: Date.now() };
    const card = { ...first, ...this.#children.get(fields.threadId), ...fields };
    this.#children.set(fields.threadId, card);
    return card;
  }

  #wait(kind: wire.ActionKind, actionId: string): Promise<wire.Answer> {
    const { toolCallId } = this;
    const input = this.#fields.input as wire.JsonValue;
    const call = { runId: this.#message.runId, toolCallId, toolName: this.#name, input };
    return this.#thread.ask({ actionId, kind, ...this.#thread.address, ...call, createdAt: Date.now() });
  }

  #show(state: object = this.#state): this {
    this.#state = state;
    const { id, parts } = this.#message;
    const part = { type: `tool-${this.#name}`, toolCallId: this.toolCallId, ...this.#fields, ...state };
    this.#thread.apply({ op: "part", messageId: id, index: parts.length, part: part as wire.ToolPart });
    return this;
  }
}
