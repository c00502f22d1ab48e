import { createHandler, type Handlers, toNodeListener } from "subthread/server";
import { expect, test } from "vitest";
import { listen, listenRaw } from "../harness/http.js";
import { call, delegate, say, script } from "../harness/script.js";
import { answers, watch } from "../harness/session.js";
import { childOf, roster, serveScripted, WEBHOOK_SECRET } from "./support.js";

function config(url: string, { agent = [], entry = [] }: { agent?: string[]; entry?: string[] }) {
  return `
    hooks_url = "${url}"
    hooks_secret_env = "SECRET"
    [agents.support]
    tools = ["subagent", "echo"]
    hooks = ${JSON.stringify(agent)}
    [agents.researcher]
    tools = ["echo"]
    [tools.echo]
    kind = "http"
    url = "${url}"
    secret_env = "SECRET"
    description = "d"
    ${roster("background = true")}
    hooks = ${JSON.stringify(entry)}`;
}
const env = { SECRET: WEBHOOK_SECRET };

async function serveHooks(listed: Parameters<typeof config>[1], handlers: Handlers) {
  const handler = createHandler({ secret: WEBHOOK_SECRET, onError() {}, tools: { echo: (it) => it }, ...handlers });
  return serveScripted(config(await listenRaw(toNodeListener(handler)), listed), { env });
}

test("mappers give a child its task, identity and clientData", async () => {
  const { ask } = await serveHooks(
    { entry: ["task", "identity", "client_data"] },
    {
      tools: { echo: (input, { identity, clientData, scope }) => ({ input, identity, clientData, scope }) },
      rosters: {
        subagent: {
          researcher: {
            task: ({ task }) => script(call("echo", { task })),
            identity: ({ caller }) => ({ for: caller.scope }),
            clientData: ({ caller }) => ({ from: caller.clientData }),
          },
        },
      },
    },
  );
  const { calls } = await ask({ text: script(delegate("researcher", "Dig.")), clientData: "page" });
  const seen = { input: { task: "Dig." }, identity: { for: "local" }, clientData: { from: "page" }, scope: "local" };
  expect(calls).toMatchObject([{ output: { text: `Results: ${JSON.stringify(seen)}` } }]);
});

test("tool hooks allow, rewrite and deny calls, and replace results", async () => {
  const verdicts: Record<string, never> = { deny: { deny: "Not today." }, edit: { input: { n: "edited" } } } as never;
  const results: Record<string, never> = { hide: { output: "hidden" }, fail: { error: "Bad result." } } as never;
  const n = (input: unknown) => (input as { n: string }).n;
  const { ask } = await serveHooks(
    { agent: ["before_tool_call", "after_tool_result"] },
    {
      agents: {
        support: {
          beforeToolCall: ({ input }) => verdicts[n(input)],
          afterToolResult: ({ source, input }) =>
            source === "subagent" ? { output: "[redacted]" } : results[n(input)],
        },
      },
    },
  );
  const echoes = ["keep", "deny", "edit", "hide", "fail"].map((n) => call("echo", { n }));
  expect((await ask(script([...echoes, delegate("researcher", "secret")]))).calls).toMatchObject([
    { output: { n: "keep" } },
    { errorCode: "denied", errorText: expect.stringContaining("Not today.") },
    { output: { n: "edited" } },
    { output: "hidden" },
    { errorText: "Bad result." },
    { output: { text: "[redacted]" } },
  ]);
});

test("onComplete words a wake-up, or sends none", async () => {
  const { ask } = await serveHooks(
    { entry: ["on_complete"] },
    {
      rosters: {
        subagent: {
          researcher: { onComplete: (it) => (it.task === "quiet" ? undefined : `${it.status}: ${it.text}`) },
        },
      },
    },
  );
  const start = (task: string) => ask(script(delegate("researcher", task, { runInBackground: true }), say("Started.")));
  const [quiet, loud] = [await start("quiet"), await start("loud")];
  await watch(loud.thread).until((it) => answers(it).join().includes("completed: You said: loud"));
  await watch(quiet.thread).until((it) => childOf(it)?.status === "completed");
  expect((await quiet.thread.refresh()).runs).toHaveLength(1);
});

test.for([["{}"], ["null"], ['{"value":{"allow":false}}'], ["<html>"]])(
  "the reply %s is not consent",
  async ([reply]) => {
    const backend = await listen((_, response) => response.end(reply));
    const { ask } = await serveScripted(config(backend.url, { agent: ["before_tool_call"] }), { env });
    expect((await ask(script(call("echo", {})))).calls).toMatchObject([{ state: "output-error" }]);
    expect(backend.requests.map(({ json }) => json.type)).toEqual(["beforeToolCall"]);
  },
);
