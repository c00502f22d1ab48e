// A stateless, deterministic OpenAI Chat Completions server. See lib/script.mjs for what it says.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { now } from "./lib/clock.mjs";
import { replyTo } from "./lib/script.mjs";

const PACE_MS = Number(process.env.MODEL_PACE_MS ?? 0);
const STAMP = process.env.MODEL_STAMP !== "0";

const stats = { delegate: 0, child: 0, answer: 0, rejected: 0, requestBytes: 0 };

function sendJson(res, status, value) {
  res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

function complete(res, { id, words, toolCalls, finishReason, usage }) {
  const content = toolCalls ? null : words.map((word) => `${word} `).join("");
  const message = { role: "assistant", content, tool_calls: toolCalls };
  const choices = [{ index: 0, message, finish_reason: finishReason }];
  sendJson(res, 200, { id, object: "chat.completion", created: 1, model: "bench", choices, usage });
}

function toolCallDeltas({ id, type, function: { name, arguments: args } }, index) {
  const pieces = args.match(/.{1,16}/g).map((piece) => ({ index, function: { arguments: piece } }));
  return [{ index, id, type, function: { name, arguments: "" } }, ...pieces];
}

function stream(res, { id, words, toolCalls = [], finishReason, usage }) {
  const head = `data: {"id":"${id}","object":"chat.completion.chunk","created":1,"model":"bench"`;
  const event = (delta, finish = "null") =>
    `${head},"choices":[{"index":0,"delta":${delta},"finish_reason":${finish}}]}\n\n`;
  const token = (word) => event(`{"content":"${word} "}`);
  const calls = toolCalls.flatMap(toolCallDeltas).map((call) => event(JSON.stringify({ tool_calls: [call] })));
  const opening = event('{"role":"assistant","content":""}') + calls.join("");
  const closing = `${event("{}", `"${finishReason}"`)}${head},"choices":[],"usage":${JSON.stringify(usage)}}\n\ndata: [DONE]\n\n`;

  res.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  if (!PACE_MS || !words.length) return res.end(opening + words.map(token).join("") + closing);

  // Back-pressure is ignored on purpose: a slow reader must show up as latency, not slow the model down.
  res.write(opening);
  let sent = 0;
  const timer = setInterval(() => {
    const word = words[sent++];
    res.write(token(STAMP ? `${word}@${now().toFixed(2)}` : word));
    if (sent < words.length) return;
    clearInterval(timer);
    res.end(closing);
  }, PACE_MS);
  res.on("close", () => clearInterval(timer));
}

const server = createServer({ keepAliveTimeout: 300_000 }, async (req, res) => {
  if (req.url === "/stats") return sendJson(res, 200, stats);
  try {
    if (req.url !== "/v1/chat/completions") throw new Error(`no route for ${req.url}`);
    const raw = await text(req);
    const request = JSON.parse(raw);
    const reply = replyTo(request, raw);
    stats[reply.kind]++;
    stats.requestBytes += raw.length;
    (request.stream ? stream : complete)(res, reply);
  } catch (error) {
    stats.rejected++;
    sendJson(res, 400, { error: { type: "invalid_request_error", message: error.message } });
  }
});
server.listen({ host: "127.0.0.1", port: Number(process.env.PORT ?? 4010), backlog: 4096 });
