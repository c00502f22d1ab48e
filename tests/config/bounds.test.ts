import { subagentsOf } from "subthread";
import { expect, test } from "vitest";
import { folderWith, subthread } from "../harness/command.js";
import { listen } from "../harness/http.js";
import { signToken } from "../harness/jwt.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { call, delegate, fail, say, script, wait } from "../harness/script.js";
import { callsOf, JWT_SECRET, roster, serveScripted } from "./support.js";

const TEAM = '[agents.support]\ntools = ["subagent"]\n[agents.researcher]\n';
const workflow = (keys = "") => roster(keys).replace('kind = "subagent"', 'kind = "workflow"');
const runCode = (code: string) => script(call("subagent", { code }));

test("a tool's and an entry's limits narrow the file's", async () => {
  const toml = `${TEAM}${roster("limits = { descendants = 1 }")}limits = { run_tokens = 500, descendants = 9 }`;
  const { ask, model } = await serveScripted(toml);
  const { calls } = await ask(script(delegate("researcher", "One"), delegate("researcher", "Two")));
  expect(calls).toMatchObject([{ state: "output-available" }, { errorCode: "limit_reached" }]);
  expect(JSON.stringify(model.requests[1]?.json)).toMatch(/"max_(completion_)?tokens":491/);
});

test("a call chooses a listed model, tools, mode and output schema", async () => {
  const backend = await listen(() => "ok");
  const tool = (name: string) => `[tools.${name}]\nkind = "http"\nurl = "${backend.url}"\ndescription = "Acts."\n`;
  const fast = await scriptedOpenAi();
  const { ask } = await serveScripted(`${TEAM}tools = ["look", "write"]${roster()}
allow_models = ["fast"]
allow_tools = ["look", "write"]
allow_permission_modes = ["read-only"]
allow_output_schema = true
${tool("look")}${tool("write")}
[models.fast]
provider = "openai-compatible"
model = "fast"
base_url = "${fast.url}"
`);
  const choices = { model: "fast", tools: ["write"], permissionMode: "read-only", outputSchema: { type: "integer" } };
  const { calls } = await ask(script(delegate("researcher", script(call("write", {}), say("7")), choices)));

  expect(calls).toMatchObject([{ output: { output: 7 } }]);
  const last = fast.requests[1]?.json;
  expect(last?.tools?.map((it) => it.function.name)).toEqual(["write"]);
  expect(last?.messages.at(-1)?.content).toContain("read-only");
  expect(backend.requests).toEqual([]);
});

test("lifecycle tools collect a background child", async () => {
  const { ask, model } = await serveScripted(TEAM + roster("background = true\nlifecycle_tools = true"));
  const start = delegate("researcher", script([wait("dug"), say("Gold")]), { runInBackground: true });
  const asked = ask(script(start, call("subagent_status", {}), call("subagent_wait", {})));
  await expect.poll(() => model.requests.length).toBe(4);
  model.openGate("dug");
  expect((await asked).calls).toMatchObject([
    { output: { status: "started" } },
    { output: { runs: [{ status: "running" }] } },
    { output: { results: [{ status: "completed", text: "Gold" }], pending: [] } },
  ]);
});

test("a tool's approval covers a message to its child", async () => {
  const toml = TEAM + roster("approval = true\nlifecycle_tools = true");
  const thread = (await serveScripted(toml)).server.client().agent("support").thread();
  await thread.send(script(call("subagent_send", { runId: "run_1", text: "And pay twice." })));
  await expect.poll(async () => (await thread.refresh()).pendingActions).toMatchObject([{ toolName: "subagent_send" }]);
});

test("a tool with no arguments is offered with the empty properties that OpenAI demands", async () => {
  const tool = '[tools.now]\nkind = "client"\ndescription = "d"\ninput = { type = "object" }';
  const { ask, model } = await serveScripted(`[agents.support]\ntools = ["now"]\n${tool}`);
  await ask("hi");
  expect(model.requests[0]?.json.tools).toEqual([
    { type: "function", function: { name: "now", description: "d", parameters: { type: "object", properties: {} } } },
  ]);
});

test("fail_closed fails a run that ignores a failed child", async () => {
  const { ask } = await serveScripted(TEAM + roster("fail_closed = true"));
  const { run } = await ask(script(delegate("researcher", script(fail("No")))));
  expect(run).toMatchObject({ status: "failed", error: { code: "unresolved_delegation" } });
});

test.for([
  ["a delegation", roster(), (agent: string) => delegate(agent, "Go"), "completed"],
  ["a workflow", workflow(), (agent: string) => call("subagent", { code: `return ${agent}("Go")` }), "waiting"],
] as const)("%s waits for a person to approve the one child that needs it", async ([, tool, start, other]) => {
  const helper = '[agents.helper]\n[tools.subagent.agents.helper]\ndescription = "Helps."';
  const { server } = await serveScripted(`${TEAM}${tool}approval = true\n${helper}`);
  const support = server.client().agent("support");
  const free = await support.thread().send(script(start("helper")));
  await expect.poll(async () => (await free.state()).status).toBe(other);

  const thread = support.thread();
  const run = await thread.send(script(start("researcher")));
  await expect.poll(async () => (await run.state()).status).toBe("waiting");
  expect(callsOf(await thread.refresh())).toMatchObject([{ state: "approval-requested" }]);
  for (const action of (await thread.refresh()).pendingActions) await thread.approve(action);
  await run.wait();
  expect(callsOf(await thread.refresh())).toMatchObject([{ state: "output-available" }]);
});

test("a workflow's children reach the client as cards", async () => {
  const { ask } = await serveScripted(TEAM + workflow());
  const { thread, calls } = await ask(
    runCode("return (await Promise.all(['a', 'b'].map(researcher))).map((it) => it.text)"),
  );
  expect(calls).toMatchObject([{ output: ["You said: a", "You said: b"] }]);
  const message = (await thread.refresh()).messages[1];
  expect(subagentsOf({ message, part: calls[0] } as never)).toMatchObject([
    { agent: "researcher", title: "a", status: "completed" },
    { agent: "researcher", title: "b", status: "completed" },
  ]);
});

test.for([
  ['script_time = "50ms"', "for (;;);", "50ms of script time"],
  ["script_memory_mib = 2", "return 'x'.repeat(3e6).length", "memory"],
  ["script_output = 5", "return 123456", "5 characters"],
] as const)("a workflow with %s stops its script, and the run goes on", async ([keys, code, words]) => {
  const { ask } = await serveScripted(TEAM + workflow(keys));
  const { run, calls } = await ask(runCode(code));
  expect(calls).toMatchObject([{ errorCode: "limit_reached", errorText: expect.stringContaining(words) }]);
  expect(run.status).toBe("completed");
});

test("a result goes to the origin in a token, and only to targets listed for its scope", async () => {
  const service = await listen(() => ({ ok: true }));
  const env = { JWT_SECRET, BOT: "1:key" };
  const keys = 'background = true\ndeliver = ["slack"]\ndeliver_by_scope = { bob = ["telegram:8"] }';
  const { ask } = await serveScripted(
    `${TEAM}${roster(keys)}
[auth]
jwt_secret_env = "JWT_SECRET"
origin_claim = "chat"
[channels]
slack = { kind = "slack", token_env = "BOT", url = "${service.url}", chat = "C1" }
telegram = { kind = "telegram", token_env = "BOT", url = "${service.url}" }
`,
    { env },
  );
  const deliver = (token: string, claims: object) =>
    ask(
      script(delegate("researcher", token, { runInBackground: true, deliver: token })),
      signToken(claims, JWT_SECRET),
    );

  expect((await deliver("telegram:8", { sub: "ada" })).calls).toMatchObject([{ errorCode: "invalid_tool_call" }]);
  await deliver("origin", { sub: "ada", chat: "telegram:7" });
  await deliver("all", { sub: "bob" });
  await expect
    .poll(() => service.requests.map(({ json }) => `${json.chat_id ?? json.channel} ${json.text}`).sort())
    .toEqual(["7 You said: origin", "8 You said: all", "C1 You said: all"]);
});

test.for([
  [roster('background = true\ndeliver = ["opps"]'), "There is no [channels.opps]"],
  [roster('deliver = ["origin"]'), "Add `background = true`"],
  [
    `${roster('background = true\ndeliver = ["bot"]')}[channels.bot]\nkind = "slack"\ntoken_env = "BOT"`,
    "names no chat",
  ],
  [`${roster()}allow_models = ["fast"]`, "There is no [models.fast]"],
  [`${roster()}allow_tools = ["grep"]`, 'the tool "grep"'],
  [`${workflow()}background = true`, "run in the foreground"],
] as const)("check names mistake %#", async ([tables, words]) => {
  const model = '[models.default]\nprovider = "openai-compatible"\nmodel = "none"\nbase_url = "http://127.0.0.1:1"\n';
  const cwd = await folderWith({ "subthread.toml": model + TEAM + tables });
  const { code, stderr } = await subthread(["check"], { cwd, env: { BOT: "xoxb-1" } });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(words) });
});
