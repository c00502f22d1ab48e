// Generated from the Rust wire types by `npm run generate`. Do not edit.

/**
 * Acknowledges a send, a trigger or a regeneration, once it is stored.
 */
export type Accepted = { 
/**
 * The run that it started or joined.
 */
runId: RunId, };

/**
 * A call that waits for a person or a browser.
 */
export type Action = { 
/**
 * What an answer names.
 */
actionId: ActionId, 
/**
 * What it waits for.
 */
kind: ActionKind, 
/**
 * The thread whose call waits.
 */
threadId: ThreadId, 
/**
 * That thread's agent.
 */
agent: string, 
/**
 * The run whose call waits.
 */
runId: RunId, 
/**
 * The call.
 */
toolCallId: string, 
/**
 * The tool.
 */
toolName: string, 
/**
 * The call's arguments.
 */
input: JsonValue, 
/**
 * A browser is already running this client tool.
 */
claimed?: boolean, 
/**
 * When it began to wait.
 */
createdAt: number, };

/**
 * Names a call that waits for a person or a browser.
 */
export type ActionId = string;

/**
 * What an action waits for.
 */
export type ActionKind = "approval" | "client";

/**
 * A message as it is stored, even one that browsers never see.
 */
export type AdminMessage = { 
/**
 * Browsers do not see it: a hidden trigger, or the runtime's reminder.
 */
hidden?: boolean, 
/**
 * A regeneration replaced it.
 */
replaced?: boolean, 
/**
 * It was stopped before the model read it.
 */
withheld?: boolean, 
/**
 * The internal text of each failed call, by its `toolCallId`.
 */
details?: { [key in string]: string }, 
/**
 * Unique in the thread. A send may choose it.
 */
id: MessageId, 
/**
 * Who wrote it.
 */
role: Role, 
/**
 * Orders the thread's messages, and is what `before` takes. Queued messages sort last.
 */
position: number, 
/**
 * The run that it belongs to.
 */
runId: RunId, 
/**
 * When it was sent or begun.
 */
createdAt: number, 
/**
 * Its content. Tool parts come last.
 */
parts: Array<Part>, 
/**
 * What the sender attached.
 */
metadata?: JsonValue, 
/**
 * Present when this is a visible trigger and not a user's message.
 */
trigger?: TriggerInfo, 
/**
 * Stored, but not yet shown to the model.
 */
queued?: boolean, 
/**
 * The model is still writing it.
 */
streaming?: boolean, 
/**
 * The children of its calls that may start many, such as workflows, in the order that they started.
 */
children?: Array<SubagentToolData>, };

/**
 * A run, with its place in its tree.
 */
export type AdminRun = { 
/**
 * Its thread.
 */
threadId: ThreadId, 
/**
 * Its agent.
 */
agent: string, 
/**
 * The run that delegated it.
 */
parentRunId?: RunId, 
/**
 * Its parent went on without it.
 */
background?: boolean, 
/**
 * Its error's internal text.
 */
detail?: string, 
/**
 * Its id.
 */
runId: RunId, 
/**
 * Orders the thread's runs.
 */
number: number, 
/**
 * How it stands.
 */
status: RunStatus, 
/**
 * Why it failed or was cancelled.
 */
error?: ErrorInfo, 
/**
 * Its typed result.
 */
output?: JsonValue, 
/**
 * What its own model requests used.
 */
usage: Usage, 
/**
 * What it and its settled descendants used.
 */
totalUsage: Usage, 
/**
 * When it was accepted.
 */
createdAt: number, 
/**
 * When it settled.
 */
endedAt?: number, };

/**
 * Chooses runs, of hidden threads too. The newest come first.
 */
export type AdminRunQuery = { 
/**
 * Only this thread's.
 */
threadId?: ThreadId, 
/**
 * Only those of this thread's children.
 */
parentThreadId?: ThreadId, 
/**
 * Only those of threads in this category.
 */
category?: string, 
/**
 * Only this agent's.
 */
agent?: string, 
/**
 * Only those that stand so.
 */
status?: RunStatus, 
/**
 * Only those accepted at or after this time.
 */
since?: number, 
/**
 * Only those accepted before this time.
 */
until?: number, 
/**
 * The last page's `nextCursor`.
 */
cursor?: string, 
/**
 * From 1 to 200. The default is 50.
 */
limit?: number, };

/**
 * Who an admin is, what they may reach, and the app's agents.
 */
export type AdminSession = { 
/**
 * The name under which the audit record holds what they do.
 */
user: string, 
/**
 * Their own scope, which a request means unless it names another.
 */
scope: Scope, 
/**
 * The other scopes that they were granted.
 */
scopes: Array<Scope>, 
/**
 * They may name any scope.
 */
everyScope: boolean, 
/**
 * They may change nothing.
 */
readOnly: boolean, 
/**
 * The agents that take root threads.
 */
agents: Array<string>, };

/**
 * Chooses threads for an admin. The newest come first.
 */
export type AdminThreadQuery = { 
/**
 * Only this agent's.
 */
agent?: string, 
/**
 * Also those that ordinary lists leave out.
 */
includeHidden?: boolean, 
/**
 * Only those without a parent.
 */
rootsOnly?: boolean, 
/**
 * Only those that stand so.
 */
status?: ThreadStatus, 
/**
 * Only those whose title or id holds this text, in any case.
 */
search?: string, 
/**
 * Only those created at or after this time.
 */
since?: number, 
/**
 * Only those created before this time.
 */
until?: number, };

/**
 * A root thread and all its descendants, as of one moment.
 */
export type AdminTree = { 
/**
 * The root.
 */
rootId: ThreadId, 
/**
 * The root, then its descendants, oldest first.
 */
threads: Array<ThreadSummary>, 
/**
 * Oldest first.
 */
runs: Array<AdminRun>, 
/**
 * The calls that wait for a person or a browser.
 */
actions: Array<Action>, 
/**
 * What all of its runs have used so far.
 */
usage: Usage, };

/**
 * Answers an action: a `decision` for an approval, an `output` or `error` for a client tool.
 */
export type Answer = { 
/**
 * Whether the call may run.
 */
decision?: Decision, 
/**
 * With `approve`: arguments to use instead of the model's.
 */
input?: JsonValue, 
/**
 * With `deny`: what to tell the model.
 */
reason?: string, 
/**
 * What the client tool returned.
 */
output?: JsonValue, 
/**
 * Why the client tool failed.
 */
error?: string, };

/**
 * A request for a person's consent.
 */
export type Approval = { 
/**
 * The action's id.
 */
id: ActionId, 
/**
 * The answer, once given.
 */
approved?: boolean, 
/**
 * Why it was denied.
 */
reason?: string, };

/**
 * One line of the append-only audit record, committed with the change that it describes.
 */
export type AuditEvent = { 
/**
 * When.
 */
at: number, 
/**
 * On which thread.
 */
threadId: ThreadId, 
/**
 * In which run.
 */
runId?: RunId, 
/**
 * Whose request caused it. Absent when an agent or the runtime acted.
 */
user?: string, } & ({ "kind": "sent", 
/**
 * The message.
 */
messageId: MessageId, 
/**
 * The sender's identity.
 */
identity: JsonValue, } | { "kind": "triggered", 
/**
 * The trigger.
 */
messageId: MessageId, 
/**
 * The child that reported, if one did.
 */
childRunId?: RunId, } | { "kind": "delegated", 
/**
 * The child's agent.
 */
agent: string, 
/**
 * The child's thread.
 */
childThreadId: ThreadId, 
/**
 * The child's run.
 */
childRunId: RunId, 
/**
 * The task as the child read it.
 */
task: string, 
/**
 * The caller's identity.
 */
identity: JsonValue, 
/**
 * The child's identity, when a mapper made it.
 */
mappedIdentity?: JsonValue, 
/**
 * Whether the parent went on without it.
 */
background: boolean, } | { "kind": "attempted", 
/**
 * The model's name.
 */
model: string, 
/**
 * Whose API it speaks.
 */
provider?: string, 
/**
 * When it was made.
 */
startedAt: number, 
/**
 * What it was charged.
 */
usage: Usage, 
/**
 * Why it failed, in the provider's words.
 */
error?: string, } | { "kind": "forfeited", 
/**
 * What it was charged.
 */
usage: Usage, } | { "kind": "approved", 
/**
 * The action.
 */
actionId: ActionId, 
/**
 * The tool.
 */
toolName: string, 
/**
 * The model's arguments.
 */
input: JsonValue, 
/**
 * The arguments that the person put in their place.
 */
editedInput?: JsonValue, } | { "kind": "denied", 
/**
 * The action.
 */
actionId: ActionId, 
/**
 * The tool.
 */
toolName: string, 
/**
 * The model's arguments.
 */
input: JsonValue, 
/**
 * Why.
 */
reason?: string, } | { "kind": "answered", 
/**
 * The action.
 */
actionId: ActionId, 
/**
 * The tool.
 */
toolName: string, } | { "kind": "stopped", 
/**
 * The runs that were cancelled.
 */
cancelled: Array<RunId>, } | { "kind": "regenerated", 
/**
 * The messages that it replaced.
 */
replaced: Array<MessageId>, } | { "kind": "renamed", 
/**
 * The new title.
 */
title: string, } | { "kind": "deleted" } | { "kind": "recovered", 
/**
 * How many times since it last made progress.
 */
resumes: number, } | { "kind": "delivered", 
/**
 * The delivery.
 */
deliveryId: string, 
/**
 * Where it went.
 */
target: string, } | { "kind": "delivery_failed", 
/**
 * The delivery.
 */
deliveryId: string, 
/**
 * Where it should go.
 */
target: string, 
/**
 * Why.
 */
error: string, 
/**
 * Whether that was the last attempt until an admin retries it.
 */
parked: boolean, } | { "kind": "delivery_retried", 
/**
 * The delivery.
 */
deliveryId: string, 
/**
 * Where it should go.
 */
target: string, } | { "kind": "settled", 
/**
 * How.
 */
status: RunStatus, 
/**
 * Why, unless it completed.
 */
error?: ErrorInfo, 
/**
 * The error's internal text.
 */
detail?: string, });

/**
 * Takes a client tool for one tab, so that no other runs it.
 */
export type Claim = { 
/**
 * Any id of the tab's own. The same claimant may claim again.
 */
claimant: string, };

/**
 * What a client sends on the socket, one per text frame.
 */
export type ClientFrame = { "type": "hello", 
/**
 * The bearer token, if the server has an authenticator.
 */
token?: string, } | { "type": "watch", 
/**
 * The thread's agent.
 */
agent: string, 
/**
 * The thread, which need not exist yet.
 */
threadId: ThreadId, } | { "type": "unwatch", 
/**
 * As in the watch.
 */
agent: string, 
/**
 * As in the watch.
 */
threadId: ThreadId, } | { "type": "ping" };

/**
 * Calls a command.
 */
export type CommandCall = { 
/**
 * Its argument.
 */
input?: JsonValue, 
/**
 * The thread to call it on.
 */
threadId?: ThreadId, };

/**
 * What a command returned.
 */
export type CommandOutput = { 
/**
 * Its result.
 */
output: JsonValue, };

/**
 * A person's answer to an approval.
 */
export type Decision = "approve" | "deny";

/**
 * How a child run stands.
 */
export type DelegationStatus = "running" | "completed" | "failed" | "cancelled";

/**
 * One message to one target: a row of the outbox.
 */
export type Delivery = { 
/**
 * The same on every attempt, so that a receiver can drop a repeat.
 */
deliveryId: string, 
/**
 * The tenant.
 */
scope: Scope, 
/**
 * The root of the child's tree.
 */
rootThreadId: ThreadId, 
/**
 * The thread that delegated.
 */
parentThreadId: ThreadId, 
/**
 * Where it goes.
 */
target: Target, 
/**
 * What it says.
 */
message: DeliveryMessage, 
/**
 * How it stands.
 */
status: DeliveryStatus, 
/**
 * How many attempts have failed since it was stored, or last retried by an admin.
 */
failures: number, 
/**
 * How many pieces of a long text have arrived.
 */
piecesSent: number, 
/**
 * Why the last failed attempt failed.
 */
lastError?: string, 
/**
 * When the child reported.
 */
createdAt: number, 
/**
 * When it is next tried, while it is pending.
 */
dueAt?: number, };

/**
 * What the outside is told of a child.
 */
export type DeliveryMessage = { 
/**
 * The roster key.
 */
agent: string, 
/**
 * The child's thread.
 */
threadId: ThreadId, 
/**
 * The child's run.
 */
runId: RunId, 
/**
 * How it ended.
 */
status: DelegationStatus, 
/**
 * Its answer, or a short notice of its failure.
 */
text: string, 
/**
 * Its typed result.
 */
output?: JsonValue, 
/**
 * Why it failed.
 */
errorCode?: ErrorCode, };

/**
 * Chooses deliveries to list.
 */
export type DeliveryQuery = { 
/**
 * Only this tenant's.
 */
scope?: Scope, 
/**
 * Only this tree's.
 */
rootThreadId?: ThreadId, 
/**
 * Only those that stand so.
 */
status?: DeliveryStatus, 
/**
 * The `nextCursor` of the page before.
 */
cursor?: string, };

/**
 * How a delivery stands.
 */
export type DeliveryStatus = "pending" | "delivered" | "parked";

/**
 * Acknowledges the erasure of a scope.
 */
export type Erased = { 
/**
 * How many trees it deleted.
 */
trees: number, };

/**
 * The body of every HTTP error.
 */
export type ErrorBody = { 
/**
 * The failure.
 */
error: ErrorInfo, };

/**
 * Why a request, a run or a tool call failed.
 */
export type ErrorCode = "invalid_request" | "unauthorized" | "forbidden" | "thread_agent_mismatch" | "thread_direct_execution" | "not_found" | "agent_not_found" | "thread_not_found" | "run_not_found" | "action_not_found" | "method_not_allowed" | "thread_busy" | "action_closed" | "payload_too_large" | "limit_reached" | "internal" | "unavailable" | "cancelled" | "timed_out" | "model_error" | "tool_error" | "invalid_tool_call" | "invalid_output" | "denied" | "outcome_unknown" | "definition_missing" | "unresolved_delegation";

/**
 * What a browser may know of a failure.
 */
export type ErrorInfo = { 
/**
 * The cause.
 */
code: ErrorCode, 
/**
 * A sentence that is safe to show.
 */
message: string, };

/**
 * One line of an export.
 */
export type ExportLine = { "type": "thread", 
/**
 * The thread.
 */
thread: ThreadSummary, } | { "type": "message", 
/**
 * Its thread.
 */
threadId: ThreadId, 
/**
 * The message.
 */
message: AdminMessage, } | { "type": "run", 
/**
 * The run.
 */
run: AdminRun, } | { "type": "action", 
/**
 * The call.
 */
action: Action, } | { "type": "delivery", 
/**
 * The delivery.
 */
delivery: Delivery, } | { "type": "event", 
/**
 * The line.
 */
event: AuditEvent, } | { "type": "end", 
/**
 * The tree's scope.
 */
scope: Scope, 
/**
 * The tree's root.
 */
rootId: ThreadId, };

/**
 * An image or a document on a message.
 */
export type FilePart = { 
/**
 * Such as `image/png`.
 */
mediaType: string, 
/**
 * In a send, a base64 `data:` URL. Once stored, the path under the server's URL that serves it.
 */
url: string, 
/**
 * The name that the sender gave.
 */
filename?: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * Chooses threads to list. The latest changed come first.
 */
export type ListQuery = { 
/**
 * Only this thread's children.
 */
parentThreadId?: ThreadId, 
/**
 * Only this category.
 */
category?: string, 
/**
 * Only this user's.
 */
createdBy?: string, 
/**
 * The last page's `nextCursor`.
 */
cursor?: string, 
/**
 * From 1 to 200. The default is 50.
 */
limit?: number, };

/**
 * One message, in the shape of the AI SDK's `UIMessage`. Each step of a run is one assistant message.
 */
export type Message = { 
/**
 * Unique in the thread. A send may choose it.
 */
id: MessageId, 
/**
 * Who wrote it.
 */
role: Role, 
/**
 * Orders the thread's messages, and is what `before` takes. Queued messages sort last.
 */
position: number, 
/**
 * The run that it belongs to.
 */
runId: RunId, 
/**
 * When it was sent or begun.
 */
createdAt: number, 
/**
 * Its content. Tool parts come last.
 */
parts: Array<Part>, 
/**
 * What the sender attached.
 */
metadata?: JsonValue, 
/**
 * Present when this is a visible trigger and not a user's message.
 */
trigger?: TriggerInfo, 
/**
 * Stored, but not yet shown to the model.
 */
queued?: boolean, 
/**
 * The model is still writing it.
 */
streaming?: boolean, 
/**
 * The children of its calls that may start many, such as workflows, in the order that they started.
 */
children?: Array<SubagentToolData>, };

/**
 * Names a message within its thread.
 */
export type MessageId = string;

/**
 * One change to a thread's state. An op that names a message which the client does not hold changes nothing.
 */
export type Op = { "op": "thread", 
/**
 * The summary.
 */
thread: ThreadSummary, } | { "op": "message", 
/**
 * The message.
 */
message: Message, } | { "op": "remove", 
/**
 * The message.
 */
messageId: MessageId, } | { "op": "part", 
/**
 * The message.
 */
messageId: MessageId, 
/**
 * The part's place.
 */
index: number, 
/**
 * The part.
 */
part: Part, } | { "op": "append", 
/**
 * The message.
 */
messageId: MessageId, 
/**
 * The new text.
 */
text: string, } | { "op": "child", 
/**
 * The message.
 */
messageId: MessageId, 
/**
 * The child.
 */
child: SubagentToolData, } | { "op": "run", 
/**
 * The run.
 */
run: Run, } | { "op": "actions", 
/**
 * The thread's own.
 */
pendingActions: Array<Action>, 
/**
 * Its descendants'.
 */
childActions: Array<Action>, };

/**
 * One page of a list.
 */
export type Page<T> = { 
/**
 * The items.
 */
items: Array<T>, 
/**
 * Present when there may be more: pass it as `cursor`.
 */
nextCursor?: string, };

/**
 * Chooses a page of a list.
 */
export type PageQuery = { 
/**
 * The last page's `nextCursor`.
 */
cursor?: string, 
/**
 * From 1 to 200. The default is 50.
 */
limit?: number, };

/**
 * A piece of a message.
 */
export type Part = { "type": "text", 
/**
 * The text so far.
 */
text: string, } | { "type": "reasoning", 
/**
 * The text so far.
 */
text: string, } | { "type": "file" } & FilePart | ToolPart;

/**
 * Asks for a new answer to the last user message.
 */
export type Regenerate = { 
/**
 * The default is what that message was sent with.
 */
clientData?: JsonValue, };

/**
 * Gives a thread a new title.
 */
export type Rename = { 
/**
 * The title.
 */
title: string, };

/**
 * Who wrote a message.
 */
export type Role = "user" | "assistant";

/**
 * An agent working on a thread until it settles.
 */
export type Run = { 
/**
 * Its id.
 */
runId: RunId, 
/**
 * Orders the thread's runs.
 */
number: number, 
/**
 * How it stands.
 */
status: RunStatus, 
/**
 * Why it failed or was cancelled.
 */
error?: ErrorInfo, 
/**
 * Its typed result.
 */
output?: JsonValue, 
/**
 * What its own model requests used.
 */
usage: Usage, 
/**
 * What it and its settled descendants used.
 */
totalUsage: Usage, 
/**
 * When it was accepted.
 */
createdAt: number, 
/**
 * When it settled.
 */
endedAt?: number, };

/**
 * Names a run.
 */
export type RunId = string;

/**
 * A run with its answer.
 */
export type RunState = { 
/**
 * Its last non-empty answer so far.
 */
text: string, 
/**
 * Its id.
 */
runId: RunId, 
/**
 * Orders the thread's runs.
 */
number: number, 
/**
 * How it stands.
 */
status: RunStatus, 
/**
 * Why it failed or was cancelled.
 */
error?: ErrorInfo, 
/**
 * Its typed result.
 */
output?: JsonValue, 
/**
 * What its own model requests used.
 */
usage: Usage, 
/**
 * What it and its settled descendants used.
 */
totalUsage: Usage, 
/**
 * When it was accepted.
 */
createdAt: number, 
/**
 * When it settled.
 */
endedAt?: number, };

/**
 * How a run stands.
 */
export type RunStatus = "queued" | "running" | "waiting" | "completed" | "failed" | "cancelled";

/**
 * A tenant's partition. Every key, query and feed is within one.
 */
export type Scope = string;

/**
 * A user's message.
 */
export type SendInput = { 
/**
 * What the model reads. It may be empty if there are files.
 */
text: string, 
/**
 * At most 20 images and documents.
 */
files?: Array<FilePart>, 
/**
 * Makes the send idempotent: a repeat is answered with the first one's run.
 */
messageId?: MessageId, 
/**
 * Untrusted data for the run's instructions and tools.
 */
clientData?: JsonValue, 
/**
 * Stored on the message, for the app's own interface.
 */
metadata?: JsonValue, 
/**
 * What to do if the thread is working.
 */
whenBusy?: WhenBusy, };

/**
 * What the server sends on the socket, one per text frame.
 */
export type ServerFrame = { "type": "ready" } | { "type": "snapshot", 
/**
 * As in the watch.
 */
agent: string, 
/**
 * As in the watch.
 */
threadId: ThreadId, 
/**
 * Names the feed whose patches follow. No other thread on the socket has it.
 */
epoch: number, 
/**
 * The last patch that the state includes.
 */
seq: number, 
/**
 * The state.
 */
state: ThreadState, } | { "type": "patch", 
/**
 * As in the snapshot.
 */
epoch: number, 
/**
 * One more than the last.
 */
seq: number, 
/**
 * To apply in order.
 */
ops: Array<Op>, } | { "type": "error", 
/**
 * As in the watch.
 */
agent?: string, 
/**
 * As in the watch.
 */
threadId?: ThreadId, 
/**
 * Why.
 */
error: ErrorInfo, } | { "type": "pong" };

/**
 * Chooses a page of a transcript.
 */
export type StateQuery = { 
/**
 * Only messages whose position is lower. The default is the latest page.
 */
before?: number, };

/**
 * What to stop. By default: the thread's runs, their foreground descendants, and `cancel_with_parent` children.
 */
export type Stop = { 
/**
 * Also stop every background descendant.
 */
tree?: boolean, 
/**
 * Stop only this run, of the thread or of a descendant.
 */
runId?: RunId, };

/**
 * Acknowledges a stop, once it is stored.
 */
export type Stopped = { 
/**
 * The runs that it cancelled.
 */
cancelled: Array<RunId>, };

/**
 * What a subagent tool returns: a child's answer, or the receipt of a background start.
 */
export type SubagentResult = { 
/**
 * The roster key.
 */
agent: string, 
/**
 * The id under which clients can read the child, when the app registers its agent.
 */
agentId?: string, 
/**
 * The child's thread. Pass it back for a follow-up.
 */
threadId: ThreadId, 
/**
 * The child's run.
 */
runId: RunId, } & ({ "status": "completed", 
/**
 * Its last non-empty answer.
 */
text: string, 
/**
 * Its typed result, when it has an output type.
 */
output?: JsonValue, } | { "status": "started" });

/**
 * What a parent's transcript shows of one child run: enough to draw a card without watching the child.
 */
export type SubagentToolData = { 
/**
 * The roster key.
 */
agent: string, 
/**
 * The id under which clients can read the child, when the app registers its agent.
 */
agentId?: string, 
/**
 * The child's thread.
 */
threadId: ThreadId, 
/**
 * The child's run.
 */
runId: RunId, 
/**
 * The call that started it.
 */
toolCallId: string, 
/**
 * How it stands.
 */
status: DelegationStatus, 
/**
 * The child thread's title.
 */
title?: string, 
/**
 * It runs on while its parent does other things.
 */
background?: boolean, 
/**
 * Only an action blocks it.
 */
waiting?: boolean, 
/**
 * The name of a tool that it is calling now.
 */
activity?: string, 
/**
 * The start of its answer.
 */
resultPreview?: string, 
/**
 * Its typed result.
 */
output?: JsonValue, 
/**
 * Why it failed.
 */
error?: ErrorInfo, 
/**
 * What it and its settled descendants have used.
 */
usage?: Usage, 
/**
 * When it was delegated.
 */
startedAt: number, 
/**
 * When it settled.
 */
endedAt?: number, };

/**
 * A place outside the app. It is written `channel`, `channel:chat` or `channel:chat:thread`.
 */
export type Target = { 
/**
 * The name under which the app has the channel.
 */
channel: string, 
/**
 * A conversation in it. Absent for the channel's own default.
 */
chat?: string, 
/**
 * A thread or topic of that conversation.
 */
thread?: string, };

/**
 * Names a thread within its scope.
 */
export type ThreadId = string;

/**
 * A thread with a page of its transcript.
 */
export type ThreadState = { 
/**
 * Absent only to a watcher of a thread that does not exist yet.
 */
thread?: ThreadSummary, 
/**
 * Oldest first.
 */
messages: Array<Message>, 
/**
 * The latest runs, oldest first.
 */
runs: Array<Run>, 
/**
 * The thread's own calls that wait.
 */
pendingActions: Array<Action>, 
/**
 * Its descendants' calls that wait.
 */
childActions: Array<Action>, 
/**
 * Present when there are older messages: pass it as `before` to read them.
 */
before?: number, };

/**
 * How a thread stands.
 */
export type ThreadStatus = "idle" | "running" | "waiting";

/**
 * What a list shows of a thread.
 */
export type ThreadSummary = { 
/**
 * Its id.
 */
threadId: ThreadId, 
/**
 * The agent that owns it for life.
 */
agent: string, 
/**
 * How it stands.
 */
status: ThreadStatus, 
/**
 * Grows whenever this summary changes or a message joins the transcript.
 */
version: number, 
/**
 * From its first message, its roster entry or a rename.
 */
title?: string, 
/**
 * The thread that delegated to it.
 */
parentThreadId?: ThreadId, 
/**
 * The app's own tag.
 */
category?: string, 
/**
 * Whether ordinary lists show it.
 */
listVisibility: Visibility, 
/**
 * On a child: the app's metadata, and `parentRunId`, `parentToolCallId`, `childRunId` and `agent`.
 */
metadata?: { [key in string]: JsonValue }, 
/**
 * The user who created it or its root.
 */
createdBy?: string, 
/**
 * What its runs and their settled descendants used. On a root, that is the whole tree.
 */
usage?: Usage, 
/**
 * When it was created.
 */
createdAt: number, 
/**
 * When its version last grew.
 */
updatedAt: number, };

/**
 * A tool call and what came of it.
 */
export type ToolPart = { 
/**
 * `tool-`, then the tool's name.
 */
type: `tool-${string}`, 
/**
 * Minted by the server, so unique whatever the provider sent.
 */
toolCallId: string, 
/**
 * The arguments.
 */
input: JsonValue, 
/**
 * The tool's latest progress.
 */
data?: JsonValue, } & ({ "state": "input-available" } | { "state": "approval-requested", 
/**
 * The action to answer.
 */
approval: Approval, } | { "state": "output-available", 
/**
 * What it returned.
 */
output: JsonValue, } | { "state": "output-error", 
/**
 * A sentence that is safe to show.
 */
errorText: string, 
/**
 * The cause.
 */
errorCode: ErrorCode, } | { "state": "output-denied", 
/**
 * The refusal.
 */
approval: Approval, });

/**
 * Marks a message as a trigger.
 */
export type TriggerInfo = { 
/**
 * What the app attached for its own interface. The model does not see it.
 */
data?: JsonValue, };

/**
 * A notification that wakes a thread without a user's message.
 */
export type TriggerInput = { 
/**
 * What the model reads, labelled as data.
 */
notification: string, 
/**
 * For the app's own interface. The model does not see it.
 */
data?: JsonValue, 
/**
 * Whether to keep it from browsers. The default is true.
 */
hidden?: boolean, 
/**
 * Makes the trigger idempotent.
 */
messageId?: MessageId, 
/**
 * For the run that it starts. A child's wake-up has that of the run that delegated.
 */
clientData?: JsonValue, };

/**
 * Tokens and their cost.
 */
export type Usage = { 
/**
 * Tokens read, cached ones included.
 */
inputTokens: number, 
/**
 * Tokens written, reasoning included.
 */
outputTokens: number, 
/**
 * The input tokens that came from the provider's cache.
 */
cachedInputTokens?: number, 
/**
 * In the currency of the app's prices. Absent when no model used had a price.
 */
cost?: number, };

/**
 * One part of a sum of usage.
 */
export type UsageGroup = { 
/**
 * An agent, a user, a category or a date. It is empty for the runs that have none.
 */
key: string, 
/**
 * How many runs.
 */
runs: number, 
/**
 * What they used.
 */
usage: Usage, };

/**
 * How to split a sum of usage.
 */
export type UsageGrouping = "agent" | "user" | "category" | "day";

/**
 * Chooses the runs whose usage is summed, and how to split the sum.
 */
export type UsageQuery = { 
/**
 * The default is `agent`.
 */
by?: UsageGrouping, 
/**
 * Only this agent's.
 */
agent?: string, 
/**
 * Only those of threads in this category.
 */
category?: string, 
/**
 * Only those in this user's trees.
 */
createdBy?: string, 
/**
 * Only those accepted at or after this time.
 */
since?: number, 
/**
 * Only those accepted before this time.
 */
until?: number, };

/**
 * A sum of usage. Each run counts its own requests, so nothing is counted twice.
 */
export type UsageReport = { 
/**
 * How many runs.
 */
runs: number, 
/**
 * What they used.
 */
usage: Usage, 
/**
 * In the order of their keys.
 */
groups: Array<UsageGroup>, };

/**
 * Whether ordinary lists show a thread.
 */
export type Visibility = "visible" | "hidden";

/**
 * What a send does on a thread that is working.
 */
export type WhenBusy = "queue" | "steer" | "interrupt" | "reject";
