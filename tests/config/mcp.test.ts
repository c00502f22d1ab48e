// Against the protocol's reference server.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, test, vi } from "vitest";
import { defaultModel, folderWith, subthread } from "../harness/command.js";
import { listen, listenRaw } from "../harness/http.js";
import { signToken } from "../harness/jwt.js";
import { call, script } from "../harness/script.js";
import { watch } from "../harness/session.js";
import { callsOf, JWT_SECRET, serveScripted } from "./support.js";

const reference = (file: string) =>
  createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-everything/dist/${file}`);
const HEAD = '[agents.support]\ntools = ["all"]\n[tools.all]\nkind = "mcp"\n';
const STDIO = `${HEAD}command = ${JSON.stringify(process.execPath)}\nargs = ["-r", "./pid.cjs", ${JSON.stringify(reference("index.js"))}]\n`;
const files = { "pid.cjs": 'require("fs").writeFileSync("pid", String(process.pid))' };
const echo = script(call("all_echo", { message: "hi" }));

const pidIn = async (folder: string) => Number(await readFile(join(folder, "pid"), "utf8"));
function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("allowed tools are offered and answered over stdio, by a program that is not handed the API keys", async () => {
  const allow = ["echo", "get-structured-content", "get-tiny-image", "get-env"];
  const toml = `${STDIO}allow = ${JSON.stringify(allow)}\nenv_from = { TOKEN = "SHARED" }\napproval = ["echo"]`;
  const { ask, model, server } = await serveScripted(toml, { files, env: { SHARED: "for-mcp", KEY: "for-the-model" } });
  const { calls } = await ask(
    script([
      call("all_get-structured-content", { location: "Chicago" }),
      call("all_get-tiny-image", {}),
      call("all_get-sum", { a: 1, b: 2 }),
      call("all_get-env", {}),
    ]),
  );
  expect(model.requests[0]?.json.tools?.map((it) => it.function.name)).toEqual(allow.map((name) => `all_${name}`));
  expect(calls).toMatchObject([
    { output: { temperature: expect.any(Number) } },
    { output: expect.stringContaining("[image image/png]") },
    { errorCode: "invalid_tool_call" },
    { output: expect.stringContaining('"TOKEN": "for-mcp"') },
  ]);
  expect(JSON.stringify(calls)).not.toContain("for-the-model");

  const thread = server.client().agent("support").thread();
  const run = await thread.send(echo);
  await thread.approve(await vi.waitUntil(async () => (await thread.refresh()).pendingActions[0], 20_000));
  expect((await run.wait()).text).toBe("Results: Echo: hi");

  const pid = await pidIn(server.folder);
  await server.stop();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("a program that dies fails the call in flight as unknown, and is started again for the next", async () => {
  const { ask, server } = await serveScripted(`${STDIO}allow = ["echo", "trigger-long-running-operation"]`, { files });
  const thread = server.client().agent("support").thread();
  const run = await thread.send(script(call("all_trigger-long-running-operation", { duration: 600, steps: 1 })));
  await watch(thread).until((it) => callsOf(it)[0]);
  await ask(echo);
  process.kill(await pidIn(server.folder), "SIGKILL");
  await run.wait();
  expect(callsOf(await thread.refresh())).toMatchObject([{ errorCode: "outcome_unknown" }]);
  expect((await ask(echo)).run.text).toBe("Results: Echo: hi");
});

test("a server over HTTP gets its token, may time out, and is joined again after it forgets the session", async () => {
  const { createServer } = await import(reference("server/index.js"));
  const tokens = new Set<string | undefined>();
  let transport: StreamableHTTPServerTransport | undefined;
  const url = await listenRaw(async (request, response) => {
    tokens.add(request.headers.authorization);
    if (!request.headers["mcp-session-id"]) {
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
      await createServer().server.connect(transport);
    }
    if (transport) await transport.handleRequest(request, response);
    else response.writeHead(400).end();
  });
  const toml = `${HEAD}url = "${url}"\ntoken_env = "TOKEN"\ntimeout = "3s"\nallow = ["echo", "trigger-long-running-operation"]`;
  const { ask } = await serveScripted(toml, { env: { TOKEN: "t0ken" } });
  const slow = call("all_trigger-long-running-operation", { duration: 30, steps: 1 });
  expect((await ask(script(slow))).calls).toMatchObject([{ errorCode: "timed_out" }]);
  transport = undefined;
  expect((await ask(echo)).run.text).toBe("Results: Echo: hi");
  expect([...tokens]).toEqual(["Bearer t0ken"]);
});

test.for(["refuses", "ignores"])("a server that %s pings keeps its session", async (manner) => {
  const { url, requests } = await listen<{ id?: number; method: string } | null>(({ json }, response) => {
    if (json?.id === undefined) return response.writeHead(json ? 202 : 405).end();
    if (json.method === "ping" && manner === "ignores") return new Promise(() => {});
    const results: Record<string, object> = {
      initialize: { protocolVersion: "2025-06-18", capabilities: {}, serverInfo: { name: "s", version: "1" } },
      "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: "Heard" }] },
    };
    const result = results[json.method];
    return { jsonrpc: "2.0", id: json.id, ...(result ? { result } : { error: { code: -32601, message: "Unknown" } }) };
  });
  const { ask } = await serveScripted(`${HEAD}url = "${url}"\nallow = ["echo"]`);
  expect((await ask(echo)).run.text).toBe("Results: Heard");
  expect(requests.filter(({ json }) => json?.method === "initialize")).toHaveLength(1);
});

test.for([
  [`${STDIO}allow = ["ecko"]`, '7: tools.all.allow.0: The server has no tool "ecko". Did you mean `echo`?'],
  [`${HEAD}command = "./missing"\nallow = ["a"]`, "missing cannot be started"],
  [
    `${STDIO}allow = ["echo"]\napproval = "yes"`,
    "8: tools.all.approval: This must be true or false, without quotes, or a list",
  ],
])("check reports mistake %#", async ([toml, problem = ""]) => {
  const cwd = await folderWith({
    ...files,
    "subthread.toml": `${toml}\n${defaultModel({ url: "http://127.0.0.1:8080" })}`,
  });
  expect(await subthread(["check"], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining(problem) });
});

test.for([
  ["each scope has a program of its own", "", 2],
  ["a shared program serves every scope", "shared = true", 1],
] as const)("%s", async ([, keys, programs]) => {
  const toml = `${STDIO}allow = ["echo"]\n${keys}\n[auth]\njwt_secret_env = "SECRET"`;
  const { ask, server } = await serveScripted(toml, { files, env: { SECRET: JWT_SECRET } });
  const started = new Set<number>();
  for (const sub of ["ada", "bob", "ada"]) {
    expect((await ask(echo, signToken({ sub }, JWT_SECRET))).run.text).toBe("Results: Echo: hi");
    started.add(await pidIn(server.folder));
  }
  expect(started.size).toBe(programs);
});
