// An OpenAI-compatible server whose model follows the scripts of ./script.js, as the fixture's does.
import type { ServerResponse } from "node:http";
import { listen, type Received } from "./http.js";
import type { Piece } from "./script.js";

export type ChatMessage = { role: string; content?: string | null };
export type ChatRequest = {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string; description: string; parameters: Record<string, unknown> } }[];
  [field: string]: unknown;
};

export type ScriptedOpenAi = {
  /** What `base_url` takes. */
  url: string;
  /** Every request so far. */
  requests: Received<ChatRequest>[];
  /** Lets the pieces `wait(name)` go on, now and later. */
  openGate(name: string): void;
};

/** The next step of the last user message's script. */
export function followScript({ messages }: ChatRequest): Piece[] {
  const start = messages.findLastIndex(({ role }) => role === "user");
  // A message with images is a list of parts.
  const content = (messages[start]?.content ?? "") as string | { text?: string }[];
  const text = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
  if (!text.startsWith("[[")) return [{ say: `You said: ${text}` }];
  const taken = messages.slice(start).filter(({ role }) => role === "assistant").length;
  const results = messages.slice(messages.findLastIndex(({ role }) => role !== "tool") + 1);
  return JSON.parse(text)[taken] ?? [{ say: `Results: ${results.map(({ content }) => content).join(" | ")}` }];
}

/** Starts one that lasts until the test ends. `decide` takes the place of scripts. */
export async function scriptedOpenAi(
  decide: (request: ChatRequest) => Piece[] = followScript,
): Promise<ScriptedOpenAi> {
  const gates = new Map<string, { opened: Promise<void>; open(): void }>();
  const gate = (name: string) => {
    let open = () => {};
    const opened = new Promise<void>((resolve) => (open = resolve));
    const found = gates.get(name) ?? { opened, open };
    gates.set(name, found);
    return found;
  };
  const { url, requests } = await listen<ChatRequest>(({ json }, response) =>
    stream(decide(json), response, (name) => gate(name).opened),
  );
  return { url: `${url}/v1`, requests, openGate: (name) => gate(name).open() };
}

async function stream(pieces: Piece[], response: ServerResponse, pause: (gate: string) => Promise<void>) {
  const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  const sendDelta = (delta: object) => send({ choices: [{ index: 0, delta }] });
  response.writeHead(200, { "content-type": "text/event-stream" });
  let calls = 0;
  for (const piece of pieces) {
    if ("wait" in piece) await pause(piece.wait);
    else if ("say" in piece) for (const content of piece.say.split(/(?<= )/)) sendDelta({ content });
    else if ("fail" in piece) send({ error: { type: "invalid_request_error", message: piece.fail } });
    else if ("call" in piece) {
      const call = { name: piece.call.tool, arguments: JSON.stringify(piece.call.input) };
      sendDelta({ tool_calls: [{ index: calls, id: `call_${calls++}`, type: "function", function: call }] });
    }
  }
  const choices = [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }];
  send({ choices, usage: { prompt_tokens: 100, completion_tokens: 10 } });
  response.end("data: [DONE]\n\n");
}
