// A Chat Completions server whose every reply the test writes, a piece at a time.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, vi } from "vitest";

type Body = { messages: { role: string; content: string }[] };

function replyTo(body: Body, response: ServerResponse) {
  const send = (choice: object) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  const finish = (finish_reason: string, delta: object) => {
    send({ delta, finish_reason });
    response.end("data: [DONE]\n\n");
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  return {
    /** The text of the request's last message. */
    last: body.messages.at(-1)?.content,
    /** Resolves when the reply ends, or the app hangs up. */
    closed: once(response, "close"),
    say: (content: string) => void send({ delta: { content } }),
    end: (content: string) => finish("stop", { content }),
    call: (name: string, input: object) =>
      finish("tool_calls", { tool_calls: [{ index: 0, function: { name, arguments: JSON.stringify(input) } }] }),
  };
}

export function modelForSuite() {
  const waiting: ReturnType<typeof replyTo>[] = [];
  const server = createServer(async (request, response) =>
    waiting.push(replyTo((await json(request)) as Body, response)),
  );
  beforeAll(async () => void (await once(server.listen(0, "127.0.0.1"), "listening")));
  afterAll(() => void server.close().closeAllConnections());
  return {
    /** What points an example at it. */
    variables: () => ({
      OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
      OPENAI_MODEL: "by-hand",
    }),
    /** The oldest request that the test has yet to take, of those whose last message holds this text. */
    asked: (text: string) =>
      vi.waitFor(() => {
        const index = waiting.findIndex(({ last }) => last?.includes(text));
        return (index >= 0 && waiting.splice(index, 1)[0]) || expect.fail(`No request ends with "${text}".`);
      }, 20_000),
  };
}
