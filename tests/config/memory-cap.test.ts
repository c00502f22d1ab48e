// Input far past each stated limit, against a server that cannot grow. Where it can be, the input is endless, so a server
// that reads on dies or never answers.
import { once } from "node:events";
import { request, type ServerResponse } from "node:http";
import { pipeline, Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { createClient } from "subthread";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { defaultModel, folderWith, start } from "../harness/command.js";
import { listenRaw } from "../harness/http.js";
import { followScript, scriptedOpenAi } from "../harness/openai.js";
import { program } from "../harness/program.js";
import { call, delegate, type Piece, say, script, wait } from "../harness/script.js";
import { ask, roster } from "./support.js";

const CAP_KIB = 512 * 1024;
const MIB = 1 << 20;
const BLOCK = "x".repeat(1 << 16);

function endless(head: string, repeated = BLOCK): Readable {
  function* chunks() {
    yield head;
    for (;;) yield repeated;
  }
  return Readable.from(chunks());
}

const pour = (source: Readable, sink: NodeJS.WritableStream) => pipeline(source, sink, () => {});

type Setting = { steps?: Record<string, Piece[]>; flood?(response: ServerResponse): void };

/** `flood` answers the agent `flooded` and the tool `fetch`. The model answers a message in `steps` with that step. */
async function capped({ steps = {}, flood }: Setting = {}) {
  const model = await scriptedOpenAi((it) => steps[it.messages.at(-1)?.content ?? ""] ?? followScript(it));
  const flooder = await listenRaw((request, response) => void text(request).then(() => flood?.(response)));
  const toml = `
[agents.support]
tools = ["subagent", "workflow", "fetch"]
[agents.researcher]
[agents.flooded]
model = "flooder"
${roster()}allow_output_schema = true
[tools.workflow]
kind = "workflow"
script_time = "2s"
agents.researcher.description = "Looks things up."
[tools.fetch]
kind = "http"
url = "${flooder}"
description = "Fetches."
${defaultModel(model)}${defaultModel({ url: flooder }).replace("default", "flooder")}`;
  const command = `ulimit -d ${CAP_KIB}; exec "$0" serve --listen 127.0.0.1:0`;
  // Stacks count towards the cap, so there must be as many on every machine.
  const options = { cwd: await folderWith({ "subthread.toml": toml }), env: { TOKIO_WORKER_THREADS: "2" } };
  const server = start(["-c", command, program("subthread")], { ...options, command: "sh" });
  const [, url = ""] = await server.until(/Listening on (\S+)\n/);
  const client = createClient({ url, WebSocket, retries: 0 });
  onTestFinished(async () => expect((await ask(client, "Hi")).run.text, server.output.stderr).toBe("You said: Hi"));
  const post = async (body: string) => {
    const response = await fetch(`${url}/v1/agents/support/threads/main/messages`, { method: "POST", body });
    return { status: response.status, ...(await response.json()) };
  };
  return { url, client, post };
}

test("a request's body", async () => {
  const sending = request(`${(await capped()).url}/v1/agents/support/threads/main/messages`, { method: "POST" });
  // A server that hangs up on an upload can take its reply with it, so this sends little more than the limit.
  sending.on("error", () => {}).write(`{"text":"${"x".repeat(8 * MIB)}`);
  const [response] = await once(sending, "response");
  expect(await json(response)).toMatchObject({ error: { code: "payload_too_large" } });
});

test.for([
  ["many values", `[${"0,".repeat(4_000_000)}0]`],
  ["many objects", `[${'{"a":0},'.repeat(1_000_000)}0]`],
  ["deep nesting", "[".repeat(8_000_000)],
])("a body of %s, which would take far more memory than its length", async ([, value]) => {
  const { post } = await capped();
  expect(await post(`{"text":"Hi","clientData":${value}}`)).toMatchObject({
    error: { message: expect.stringMatching(/limit/) },
  });
});

test.for([
  ["small messages", { text: "Hi" }],
  // Commas and quotes in a text are no values.
  ["long texts", { text: '",[{'.repeat(MIB) }],
  ["clientData near the limit", { text: "Hi", clientData: Array(45_000).fill({ a: 0 }) }],
] as const)("a thread's queue of %s", async ([, body]) => {
  const { post } = await capped();
  await post(JSON.stringify({ text: script(wait("never")) }));
  let reply = { status: 202 };
  for (let sent = 0; sent <= 100 && reply.status === 202; sent++) reply = await post(JSON.stringify(body));
  expect(reply).toMatchObject({ error: { code: "limit_reached" } });
});

async function firstError(url: string, frames: Iterable<object>): Promise<unknown> {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/watch`);
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  for (const frame of [{ type: "hello" }, ...frames]) socket.send(JSON.stringify(frame));
  return new Promise((resolve) => socket.on("message", (data) => `${data}`.includes('"error"') && resolve(`${data}`)));
}

test("a socket's frame, and its watches", async () => {
  const { url } = await capped();
  expect(await firstError(url, [{ type: "watch", agent: "support", threadId: BLOCK }])).toContain("too long");
  const watches = Array.from({ length: 20_000 }, (_, n) => ({ type: "watch", agent: "support", threadId: `${n}` }));
  expect(await firstError(url, watches)).toContain("at most 1000");
});

const event = (delta: object) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;

test.for([
  ["text", () => endless("", event({ content: BLOCK }))],
  ["arguments", () => endless("", event({ tool_calls: [{ index: 0, function: { name: "a", arguments: BLOCK } }] }))],
  ["line", () => endless("data: ")],
] as const)("a model's endless %s", async ([, reply]) => {
  const { client } = await capped({ flood: (it) => pour(reply(), it.setHeader("content-type", "text/event-stream")) });
  const run = await (await client.agent("flooded").thread().send("Go")).wait();
  expect(run).toMatchObject({ status: "failed", error: { code: "model_error" } });
});

test("a step of 20,000 calls", async () => {
  const { client } = await capped({ steps: { Go: Array(20_000).fill(delegate("researcher", "Look")) } });
  const run = await (await client.agent("support").thread().send("Go")).wait();
  expect(run).toMatchObject({ status: "failed", error: { code: expect.stringMatching(/limit_reached|model_error/) } });
});

test("a call's arguments of many values", async () => {
  const { client } = await capped({ steps: { Go: [call("fetch", { all: Array(3_000_000).fill(0) })] } });
  expect((await ask(client, "Go")).calls).toMatchObject([{ errorText: expect.stringContaining("100000 values") }]);
});

const code = (code: string) => call("workflow", { code });

test.for<[string, Piece, RegExp]>([
  ["a tool's endless reply", call("fetch", {}), /over the limit/],
  ["a call's output schema", delegate("researcher", "Look", { outputSchema: { title: BLOCK } }), /32/],
  ["a script's time", code("for (;;);"), /time|second|2s/],
  ["a script's memory", code("for (const all = []; ; ) all.push('x'.repeat(1e6) + all.length);"), /memory/],
  ["a script's stack", code("(function again() { again(); again(); })();"), /stack/],
  ["a script's output", code("return 'x'.repeat(1e7);"), /characters/],
  ["a script's children", code("await Promise.all(Array.from({ length: 1e5 }, () => researcher('Look')));"), /./],
])("%s", async ([, piece, message]) => {
  const { client } = await capped({ flood: (it) => pour(endless(""), it) });
  const { calls } = await ask(client, script(piece, say("Done.")));
  expect(calls).toMatchObject([{ state: "output-error", errorText: expect.stringMatching(message) }]);
});
