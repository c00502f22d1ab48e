// One reply as each provider streams it.

export type Call = { id: string; name: string; input: unknown };
export type Reply = { words: string[]; calls: Call[] };
type Format = (reply: Reply) => Iterable<object>;

/** A tool's input streams in pieces of about a token. */
const piecesOf = ({ input }: Call): string[] => JSON.stringify(input).match(/.{1,4}/g) ?? [];

const chat: Format = function* ({ words, calls }) {
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    id: "chatcmpl-bench",
    object: "chat.completion.chunk",
    created: 1_700_000_000,
    model: "bench",
    choices: [{ index: 0, delta, finish_reason }],
  });
  for (const content of words) yield chunk({ content });
  for (const [index, call] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id: call.id, type: "function", function: { name: call.name } }] });
    for (const piece of piecesOf(call)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  yield { ...chunk({}, calls.length ? "tool_calls" : "stop"), usage: { prompt_tokens: 100, completion_tokens: 10 } };
};

const anthropic: Format = function* ({ words, calls }) {
  const message = { id: "msg_1", type: "message", role: "assistant", model: "bench", content: [], stop_reason: null };
  yield { type: "message_start", message: { ...message, usage: { input_tokens: 100, output_tokens: 1 } } };
  const blocks = calls.map((call): [object, object[]] => [
    { type: "tool_use", id: call.id, name: call.name, input: {} },
    piecesOf(call).map((partial_json) => ({ type: "input_json_delta", partial_json })),
  ]);
  if (words.length) blocks.unshift([{ type: "text", text: "" }, words.map((text) => ({ type: "text_delta", text }))]);
  for (const [index, [content_block, deltas]] of blocks.entries()) {
    yield { type: "content_block_start", index, content_block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  const delta = { stop_reason: calls.length ? "tool_use" : "end_turn" };
  yield { type: "message_delta", delta, usage: { output_tokens: 10 } };
  yield { type: "message_stop" };
};

/** Gemini sends a call in one piece. */
const gemini: Format = function* ({ words, calls }) {
  const chunk = (part: object, finishReason?: string) => ({
    candidates: [{ content: { role: "model", parts: [part] }, index: 0, finishReason }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
    responseId: "r1",
  });
  for (const text of words) yield chunk({ text });
  for (const { name, input } of calls) yield chunk({ functionCall: { name, args: input } });
  yield chunk({ text: "" }, "STOP");
};

const responses: Format = function* ({ words, calls }) {
  const items = calls.map((call) => ({
    start: { type: "function_call", id: `fc_${call.id}`, call_id: call.id, name: call.name, arguments: "" } as object,
    type: "response.function_call_arguments.delta",
    deltas: piecesOf(call),
    end: { arguments: JSON.stringify(call.input) } as object,
  }));
  if (words.length) {
    const start = { type: "message", id: "msg_1", role: "assistant", content: [] };
    const end = { content: [{ type: "output_text", text: words.join(""), annotations: [] }] };
    items.unshift({ start, type: "response.output_text.delta", deltas: words, end });
  }
  const response = { id: "resp_1", object: "response", model: "bench", status: "in_progress", output: [] };
  yield { type: "response.created", response };
  const output = items.map(({ start, end }) => ({ id: "", ...start, ...end, status: "completed" }));
  for (const [output_index, { start, type, deltas }] of items.entries()) {
    const item = output[output_index];
    yield { type: "response.output_item.added", output_index, item: { ...start, status: "in_progress" } };
    for (const delta of deltas) yield { type, item_id: item?.id, output_index, content_index: 0, delta };
    yield { type: "response.output_item.done", output_index, item };
  }
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  yield { type: "response.completed", response: { ...response, status: "completed", output, usage } };
};

/** A remote agent runs its own tools, and then answers. */
const agUi: Format = function* ({ words, calls }) {
  yield { type: "RUN_STARTED", threadId: "t", runId: "r" };
  for (const call of calls) {
    const toolCallId = call.id;
    yield { type: "TOOL_CALL_START", toolCallId, toolCallName: call.name };
    for (const delta of piecesOf(call)) yield { type: "TOOL_CALL_ARGS", toolCallId, delta };
    yield { type: "TOOL_CALL_END", toolCallId };
    yield { type: "TOOL_CALL_RESULT", messageId: `result_${toolCallId}`, toolCallId, content: "{}" };
  }
  const messageId = "answer";
  yield { type: "TEXT_MESSAGE_START", messageId, role: "assistant" };
  for (const delta of words.length ? words : ["Done."]) yield { type: "TEXT_MESSAGE_CONTENT", messageId, delta };
  yield { type: "TEXT_MESSAGE_END", messageId };
  yield { type: "RUN_FINISHED", threadId: "t", runId: "r" };
};

/** By the config's name for the provider. */
export const FORMATS = { "openai-compatible": chat, openai: responses, anthropic, gemini, "ag-ui": agUi };
export type Provider = keyof typeof FORMATS;

/** The reply as server-sent events. */
export function eventsOf(provider: Provider, reply: Reply): string[] {
  const isNamed = provider === "openai" || provider === "anthropic";
  const events = Array.from(FORMATS[provider](reply), (event) => {
    const name = isNamed && "type" in event ? `event: ${event.type}\n` : "";
    return `${name}data: ${JSON.stringify(event)}\n\n`;
  });
  return provider === "openai-compatible" ? [...events, "data: [DONE]\n\n"] : events;
}
