import { readdir } from "node:fs/promises";
import { createAdmin } from "subthread/admin";
import { expect, test } from "vitest";
import { defaultModel, folderWith, serveConfig, subthread } from "../harness/command.js";
import { listenRaw } from "../harness/http.js";
import { signToken } from "../harness/jwt.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { delegate, say, script } from "../harness/script.js";
import { ask, JWT_SECRET, roster, serveScripted, WEBHOOK_SECRET } from "./support.js";

const AGENTS = `
[agents.support]
tools = ["subagent"]
[agents.researcher]
${roster()}`;
const AUTH = `[auth]\njwt_secret_env = "JWT_SECRET"\n`;
const ESCAPES = "\x1b]0;title\x07\x1b[2J\u009b31m\u202e\r\n2030-01-01T00:00:00Z approved by ceo";

async function servedTree() {
  const served = await serveScripted(AGENTS);
  const { thread } = await served.ask(
    script([delegate("researcher", script(say(ESCAPES))), delegate("researcher", ESCAPES)]),
  );
  const run = (...args: string[]) => subthread(["audit", ...args, "--database", served.server.database]);
  const audit = async (...args: string[]) => {
    const { code, stdout, stderr } = await run(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const json = async (...args: string[]) =>
    (await audit(...args))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { ...served, thread, id: thread.threadId, run, audit, json };
}

test("reads a live server's database, and exports the same after it was killed", async () => {
  const { server, id, audit, json } = await servedTree();
  expect((await json("list", "--json")).map(({ agent }) => agent)).toEqual(["researcher", "researcher", "support"]);
  expect(await json("list", "--json", "--roots", "--since", "1h", "--until", "2200-01-01")).toHaveLength(1);
  expect(await json("list", "--json", "--parent", id, "--limit", "1")).toHaveLength(1);
  expect(await audit("tree", id)).toMatch(
    /^RUN.*\nsupport +completed.* 220 .*\n├─ researcher .*\n└─ researcher .*\nTotal +440/,
  );
  expect(await audit("usage")).toMatch(
    /\nresearcher +2 +200 +0 +20 .*\nsupport +1 +200 +0 +20 .*\nTotal +3 +400 +0 +40/,
  );
  expect((await audit("show", id)).match(/ delegated agent="researcher"/g)).toHaveLength(2);

  const lines = await json("export", "--scope", "local", id);
  const count = (wanted: string) => lines.filter(({ type }) => type === wanted).length;
  expect(["thread", "message", "run", "end"].map(count)).toEqual([3, 7, 3, 1]);
  await server.stop("SIGKILL");
  expect(await json("export", id)).toEqual(lines);
});

test("stored text neither commands the terminal nor passes for a record, and JSON gives it back whole", async () => {
  const { id, audit, json } = await servedTree();
  const children = (await json("list", "--json", "--parent", id)).map(({ threadId }) => ["show", threadId]);
  for (const args of [["list"], ["tree", id], ["show", id], ["export", id], ...children]) {
    const output = await audit(...args);
    expect(output.replaceAll("\n", ""), args[0]).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(output, args[0]).not.toMatch(/^2030/m);
  }
  const parts = (await json("export", id)).flatMap(({ message }) => message?.parts ?? []);
  expect(parts).toContainEqual({ type: "text", text: ESCAPES });
});

test("a deleted tree keeps its record, and a mistake is named", async () => {
  const { thread, id, run, audit } = await servedTree();
  expect(await run("tree", id, "--scope", "acme")).toMatchObject({
    code: 1,
    stderr: 'error: There is no such thread in the scope "acme". --scope can name "local".\n',
  });
  expect((await run("list", "--since", "yesterday")).stderr).toContain("an age such as 7d");
  await thread.delete();
  expect(await audit("show", id)).toMatch(/ deleted by local\n$/);

  const cwd = await folderWith();
  expect(await subthread(["audit", "list"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot open"),
  });
  expect(await readdir(cwd)).toEqual([]);
});

test("the admin API is closed until the config opens it, and then open only to the claim", async () => {
  const closed = await serveScripted(AGENTS);
  await expect(createAdmin(closed.server).threads.list()).rejects.toMatchObject({
    code: "not_found",
    message: expect.stringContaining("closed"),
  });
  const local = await serveScripted(`[admin]${AGENTS}`);
  expect(await createAdmin(local.server).session()).toMatchObject({ scope: "local", agents: ["support"] });

  const admin = `[admin]\nclaim = "access.roles"\nvalue = "audit"\nevery_scope = true\nread_only = true`;
  const { server } = await serveScripted(AUTH + admin + AGENTS, { env: { JWT_SECRET } });
  const session = (roles?: unknown) =>
    createAdmin({ url: server.url, token: signToken({ sub: "ada", access: { roles } }, JWT_SECRET) }).session();
  for (const roles of ["audit", ["user", "audit"]]) {
    expect(await session(roles)).toMatchObject({ user: "ada", everyScope: true, readOnly: true });
  }
  for (const roles of [undefined, true, "auditor", ["user"]]) {
    await expect(session(roles)).rejects.toMatchObject({ code: "forbidden" });
  }
});

test("check refuses admins without a claim, a retention of minutes, and a collector without a scheme", async () => {
  const mistakes = `[admin]\n[retention]\nthreads = "6m"\n[traces]\nendpoint = "localhost:4318"`;
  const cwd = await folderWith({
    "subthread.toml": AUTH + mistakes + AGENTS + defaultModel({ url: "http://127.0.0.1:1" }),
  });
  const { code, stderr } = await subthread(["check"], { cwd, env: { JWT_SECRET } });
  expect(code).toBe(1);
  for (const problem of ["Every user would be an admin", 'at least "1h"', "http://localhost:4318"]) {
    expect(stderr).toContain(problem);
  }
});

test("serve is scraped for metrics, and sends its last spans as it shuts down", async () => {
  let spans = "";
  const collector = await listenRaw((request, response) => {
    request.on("data", (chunk) => (spans += chunk)).on("end", () => response.end());
  });
  const toml = `[traces]\nendpoint = "${collector}"\nservice = "help-desk"${AGENTS}${defaultModel(await scriptedOpenAi())}`;
  const server = await serveConfig(toml, { args: ["--metrics", "127.0.0.1:0"] });
  await ask(server.client(), script(delegate("researcher", "A private task")));

  const [metrics] = await server.until(/http:\S+\/metrics/);
  expect(await (await fetch(metrics)).text()).toMatch(/^subthread_runs_total\{agent="researcher".* 1$/m);
  expect((await fetch(`${server.url}/metrics`)).status).toBe(404);
  await server.stop();
  for (const word of ["help-desk", "invoke_agent researcher", "execute_tool subagent"]) expect(spans).toContain(word);
  expect(spans).not.toContain("private");
});

test("an admin retries a parked delivery of their own scope, and the export says so", async () => {
  let status = 410;
  const hook = await listenRaw((_, response) => response.writeHead(status).end());
  const channel = `[channels.ops]\nkind = "webhook"\nurl = "${hook}"\nsecret_env = "HOOK_SECRET"`;
  const agents = AGENTS.replace(roster(), roster(`background = true\ndeliver = ["ops"]`));
  const { server, ask } = await serveScripted(`[admin]\nevery_scope = true\n${channel}${agents}`, {
    env: { HOOK_SECRET: WEBHOOK_SECRET },
  });
  const { thread } = await ask(script(delegate("researcher", "Dig", { runInBackground: true, deliver: "ops" })));
  const [admin, other] = [createAdmin(server), createAdmin({ url: server.url, scope: "other" })];
  await expect.poll(async () => (await admin.deliveries({ status: "parked" })).items).toHaveLength(1);
  const id = (await admin.deliveries()).items[0]?.deliveryId ?? "";
  expect((await other.deliveries()).items).toEqual([]);
  await expect(other.retryDelivery(id)).rejects.toMatchObject({ code: "not_found" });

  status = 200;
  await admin.retryDelivery(id);
  await expect.poll(async () => (await admin.deliveries({ status: "delivered" })).items).toHaveLength(1);
  const words = [];
  for await (const line of admin.threads.export(thread.threadId))
    words.push(line.type === "event" ? line.event.kind : line.type);
  expect(words.filter((word) => word.startsWith("deliver"))).toEqual([
    "delivery",
    "delivery_failed",
    "delivery_retried",
    "delivered",
  ]);
});
