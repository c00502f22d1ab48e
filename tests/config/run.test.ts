import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultModel, folderWith, start, subthread } from "../harness/command.js";
import { listen } from "../harness/http.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { call, delegate, fail, say, script, wait } from "../harness/script.js";
import { roster } from "./support.js";

async function project() {
  const [model, backend] = [await scriptedOpenAi(), await listen(() => "refunded")];
  const toml = `
    [auth]
    jwt_secret_env = "NOT_NEEDED_HERE"
    [agents.support]
    tools = ["subagent", "page"]
    [agents.researcher]
    tools = ["refund", "deeper"]
    [agents.clerk]
    [tools.deeper]
    kind = "subagent"
    agents.clerk.description = "d"
    [tools.page]
    kind = "client"
    description = "d"
    [tools.refund]
    kind = "http"
    url = "${backend.url}"
    description = "d"
    approval = true
    ${roster("background = true")}
    ${defaultModel(model)}`;
  return { model, backend, cwd: await folderWith({ "subthread.toml": toml }) };
}

test("the answer goes to standard output, and a line for each child at any depth to standard error", async () => {
  const { cwd } = await project();
  const task = script(call("deeper", { agent: "clerk", task: "File it" }));
  const { code, stdout, stderr } = await subthread(
    ["run", script(delegate("researcher", task, { description: "Dig" }), say("Done."))],
    { cwd },
  );
  expect([code, stdout]).toEqual([0, "Done.\n"]);
  expect(stderr).toMatch(/^researcher \[completed in .* tokens\] Dig$/m);
  expect(stderr).toMatch(/^ {2}clerk \[completed in .*\] File it$/m);
});

test.for([
  ["y\r\n", 1],
  ["n\n", 0],
  ["", 0],
] as const)("answering %j to a child's approval runs its tool %i times", async ([input, times]) => {
  const { cwd, backend } = await project();
  const { code, stderr } = await subthread(
    ["run", script(delegate("researcher", script(call("refund", { order: "A1" }))))],
    { cwd, input },
  );
  expect(stderr).toContain('researcher asks to call refund with {"order":"A1"}\nAllow it? [y/N]');
  expect([code, backend.requests.length]).toEqual([0, times]);
});

test("--json waits for a background child and the wake-up that follows", async () => {
  const { cwd, model } = await project();
  const child = delegate("researcher", script([wait("go"), say("Found.")]), { runInBackground: true });
  const running = start(["run", "--json", script(child, say("Started."))], { cwd });
  await expect.poll(() => model.requests.length).toBe(3);
  model.openGate("go");
  expect(JSON.parse((await running.exit).stdout)).toMatchObject({
    status: "completed",
    text: expect.stringContaining("Found."),
    children: [{ agent: "researcher", status: "completed" }],
  });
});

test("a failure names its cause and exits with 1", async () => {
  const { cwd } = await project();
  const { code, stdout, stderr } = await subthread(["run", "--json", script(fail("no such model"))], { cwd });
  expect([code, JSON.parse(stdout).error.code]).toEqual([1, "model_error"]);
  expect(stderr).toContain("no such model");
  expect((await subthread(["run", "--agent", "clerk", "hi"], { cwd })).stderr).toContain("takes threads: support.");
});

test("a client tool fails rather than waits, and a model's text cannot command the terminal", async () => {
  const { cwd } = await project();
  expect((await subthread(["run", script(call("page", {}))], { cwd })).stdout).toContain("needs a browser");
  const loud = "\u001b]0;title\u0007\rhi";
  const { stdout, stderr } = await subthread(
    ["run", script(delegate("researcher", "x", { description: loud }), say(loud))],
    { cwd },
  );
  expect(stdout).toBe("\ufffd]0;title\ufffd\ufffdhi\n");
  expect(stderr).not.toContain("\u001b");
  const json = (await subthread(["run", "--json", script(say("\u009b2J\u202e"))], { cwd })).stdout;
  expect([JSON.parse(json).text, /[^\n -~]/.test(json)]).toEqual(["\u009b2J\u202e", false]);
});

test.for([
  [[503, 200], 0, ""],
  [[410], 1, "A result was not delivered to ops: the service answered 410 Gone."],
] as const)("a delivery that is answered %j ends the command with %i", async ([statuses, code, words]) => {
  const hook = await listen((_, response): unknown =>
    response.writeHead(statuses[hook.requests.length - 1] ?? 200).end(),
  );
  const toml = `[agents.support]\ntools = ["subagent"]\n[agents.researcher]${roster('background = true\ndeliver = ["ops"]')}
    [channels.ops]\nkind = "webhook"\nurl = "${hook.url}"\n${defaultModel(await scriptedOpenAi())}`;
  const task = script(delegate("researcher", "Dig", { runInBackground: true, deliver: "ops" }));
  const exit = await subthread(["run", task], { cwd: await folderWith({ "subthread.toml": toml }) });
  expect(exit).toMatchObject({ code, stderr: expect.stringContaining(words) });
  expect(hook.requests).toHaveLength(statuses.length);
});

test("Ctrl-C ends a run that waits for an answer", async () => {
  const { cwd, backend } = await project();
  const running = start(["run", script(delegate("researcher", script(call("refund", {}))))], { cwd });
  await running.until(/Allow it/);
  expect([(await running.stop("SIGINT")).code, backend.requests]).toEqual([1, []]);
});

test("init writes a config that runs, and never replaces one", async () => {
  const [cwd, model] = [await folderWith(), await scriptedOpenAi()];
  expect((await subthread(["init", "--base-url", model.url, "--model", "scripted"], { cwd })).code).toBe(0);
  const output = { summary: "Scattering.", findings: [] };
  const { stdout } = await subthread(
    ["run", "--json", script(delegate("researcher", script(say(JSON.stringify(output)))))],
    { cwd },
  );
  expect(JSON.parse(stdout).children).toMatchObject([{ output }]);

  expect(await subthread(["init"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("left as it is"),
  });
  expect(await readFile(join(cwd, "subthread.toml"), "utf8")).toContain(model.url);
});

test("init keeps the database and the keys out of git", async () => {
  const cwd = await folderWith({ ".gitignore": ".env\r\nnode_modules" });
  await subthread(["init"], { cwd });
  expect(await readFile(join(cwd, ".gitignore"), "utf8")).toBe(".env\r\nnode_modules\nsubthread.db*\n");
});

test("init picks the provider whose key is set, or says which key to set", async () => {
  const [cwd, env] = [await folderWith(), { ANTHROPIC_API_KEY: "k" }];
  await subthread(["init"], { cwd, env });
  expect(await subthread(["check"], { cwd, env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is valid"),
  });
  expect((await subthread(["init"], { cwd: await folderWith() })).stdout).toContain("OPENAI_API_KEY is not set");
});
