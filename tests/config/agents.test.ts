import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultModel, folderWith, serveConfig, subthread } from "../harness/command.js";
import { listen } from "../harness/http.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { call, delegate, say, script, wait } from "../harness/script.js";
import { answers, watch } from "../harness/session.js";
import { ask, childOf, roster, serveScripted } from "./support.js";

const TEAM = `
[agents.support]
instructions = "Answer."
tools = ["subagent"]
[agents.researcher]
instructions = "Research."
`;

test("a parent delegates to a child that the file defines later, and gets its typed output", async () => {
  const output = 'output = { type = "object", properties = { score = { type = "number" } }, required = ["score"] }';
  const { ask, model, server } = await serveScripted(`${TEAM}${output}${roster()}category = "research"`);
  const { thread, calls } = await ask(script(delegate("researcher", script(say('{"score":7}')))));

  expect(calls).toMatchObject([{ output: { status: "completed", agentId: "researcher", output: { score: 7 } } }]);
  expect(model.requests[0]?.json.messages[0]).toEqual({ role: "system", content: "Answer." });
  expect(model.requests[0]?.json.tools?.[0]?.function.description).toContain("researcher: Looks things up.");
  expect((await thread.refresh()).thread?.createdBy).toBe("local");
  const { threadId } = (calls[0] as { data: { threadId: string } }).data;
  const child = await server.client().agent("researcher").thread(threadId).refresh();
  expect(child.thread).toMatchObject({ category: "research", parentThreadId: thread.threadId });
});

test.for([
  ["", 403],
  ["root = true", 202],
] as const)("an agent in a roster with %j answers a direct send with %i", async ([root, status]) => {
  const { server } = await serveScripted(`${TEAM}${root}${roster()}`);
  const response = await fetch(`${server.url}/v1/agents/researcher/threads/t/messages`, {
    method: "POST",
    body: '{"text":"hi"}',
  });
  expect(response.status).toBe(status);
});

test("a background child outlives a kill of the server, and wakes its parent once", async () => {
  const { ask, model, server } = await serveScripted(TEAM + roster("background = true"));
  const task = script([wait("later"), say("Found it.")]);
  const { thread } = await ask(script(delegate("researcher", task, { runInBackground: true }), say("Started.")));
  await server.stop("SIGKILL");
  await server.again();
  model.openGate("later");
  const state = await watch(thread).until((it) => it.runs[1]?.status === "completed" && it);
  expect(answers(state)).toEqual(["Started.", expect.stringContaining("Found it.")]);
});

test("cancel_with_parent ties a background child to a stop", async () => {
  const { ask } = await serveScripted(TEAM + roster("background = true\ncancel_with_parent = true"));
  const { thread } = await ask(script(delegate("researcher", script(wait("never")), { runInBackground: true })));
  await thread.stop();
  await watch(thread).until((it) => childOf(it)?.status === "cancelled");
});

test.for([
  ["[limits]\ndepth = 0", "limit_reached"],
  ["[agents.support.limits]\ndescendants = 0", "limit_reached"],
  ['[limits]\nchild_deadline = "50ms"', "timed_out"],
])("%j binds delegation", async ([limits, errorCode]) => {
  const { ask } = await serveScripted(`${TEAM}${roster()}${limits}`);
  expect((await ask(script(delegate("researcher", script(wait("never")))))).calls).toMatchObject([{ errorCode }]);
});

test("a parent's permission mode and working directory bind its child's tools", async () => {
  const backend = await listen(({ json }) => [json.permissionMode, json.workingDirectory]);
  const tool = (name: string) => `[tools.${name}]\nkind = "http"\nurl = "${backend.url}"\ndescription = "d"`;
  const { ask, server } = await serveScripted(`
    [agents.support]
    tools = ["subagent"]
    permission_mode = "read-only"
    working_directory = "data/../work"
    [agents.researcher]
    tools = ["read", "write"]
    permission_mode = "auto"
    ${tool("write")}
    ${tool("read")}
    read_only = true
    ${roster()}`);
  await ask(script(delegate("researcher", script([call("read", {}), call("write", {})]))));
  expect(backend.requests.map(({ json }) => json)).toMatchObject([
    { tool: "read", permissionMode: "read-only", workingDirectory: join(server.folder, "work") },
  ]);
});

test("a client tool's answer and a send's clientData are held to their schemas", async () => {
  const { server } = await serveScripted(`
    [agents.support]
    tools = ["page"]
    client_data = { type = "object", required = ["locale"] }
    [tools.page]
    kind = "client"
    description = "The open page."
    output = { type = "string" }`);
  const thread = server.client().agent("support").thread();
  await expect(thread.send("hi")).rejects.toThrow(/locale/);
  const run = await thread.send({ text: script(call("page", {})), clientData: { locale: "de" } });
  const action = await watch(thread).until((it) => it.pendingActions[0]);
  await expect(thread.respond(action, { output: 5 })).rejects.toThrow(/output/);
  await thread.respond(action, { output: "/home" });
  expect((await run.wait()).text).toBe("Results: /home");
});

test.for([
  ["openai-compatible", "/chat/completions", "authorization", "Bearer the-key"],
  ["openai", "/responses", "authorization", "Bearer the-key"],
  ["anthropic", "/v1/messages", "x-api-key", "the-key"],
  ["gemini", "/v1beta/models/m:streamGenerateContent?alt=sse", "x-goog-api-key", "the-key"],
] as const)(
  "%s is reached with its key, retried, and replaced by its priced fallback",
  async ([provider, path, header, key]) => {
    const [down, spare] = [await listen((_, response) => response.writeHead(503).end()), await scriptedOpenAi()];
    const toml = `
    [agents.support]
    model = "main"
    temperature = 0.5
    [models.main]
    provider = "${provider}"
    model = "m"
    base_url = "${down.url}"
    api_key_env = "KEY"
    headers_env = { x-team = "TEAM" }
    retries = 1
    retry_delay = "1ms"
    fallback = "default"
    ${defaultModel(spare)}
    extra = { seed = 7 }
    price = { input = 2, output = 10 }`;
    const server = await serveConfig(toml, {
      env: { KEY: "the-key", TEAM: "blue", OPENAI_API_KEY: "for-openai-alone" },
    });
    const { run } = await ask(server.client(), "hi");

    expect(run).toMatchObject({ text: "You said: hi", usage: { cost: 0.0003 } });
    expect(down.requests).toMatchObject(Array(2).fill({ path, headers: { [header]: key, "x-team": "blue" } }));
    expect(spare.requests[0]?.json).toMatchObject({ temperature: 0.5, seed: 7 });
    expect(spare.requests[0]?.headers.authorization).toBeUndefined();
  },
);

test("SIGTERM ends the server cleanly, and with no [auth] it listens on loopback alone", async () => {
  const { server, model } = await serveScripted("[agents.support]");
  expect((await server.stop()).code).toBe(0);
  const cwd = await folderWith({ "subthread.toml": `[agents.a]\n${defaultModel(model)}` });
  expect(await subthread(["serve", "--listen", "0.0.0.0:0"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Listen on 127.0.0.1, or set up authentication"),
  });
});
