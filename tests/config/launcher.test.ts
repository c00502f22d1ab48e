import { chmod, cp, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { defaultModel, folderWith, type Options, start, subthread } from "../harness/command.js";
import { program } from "../harness/program.js";
import { roster } from "./support.js";

const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const launcher = inRepository("sdk-ts/dist/bin/subthread.js");
const MODEL = `${defaultModel({ url: "http://127.0.0.1:8080/v1" })}api_key_env = "UNSET"\n`;

function npx(args: string[], { cwd, env = { SUBTHREAD_BINARY: program("subthread") } }: Options = {}) {
  return start([launcher, ...args], { command: process.execPath, cwd, env });
}

test("the native program is found on the PATH, past a package manager's script of the same name", async () => {
  const shims = await folderWith({ subthread: "#!/bin/sh\nexit 9\n" });
  await chmod(join(shims, "subthread"), 0o755);
  const PATH = [shims, dirname(program("subthread"))].join(delimiter);
  expect(await npx(["--version"], { env: { PATH } }).exit).toEqual(await subthread(["--version"]));
  expect((await npx(["nonsense"], { env: { PATH } }).exit).code).toBe(2);
  expect(await npx(["check"], { env: { PATH: shims } }).exit).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Install @subthread/cli-${process.platform}-${process.arch}`),
  });
});

test("the platform's package needs no PATH", async () => {
  const cwd = await folderWith({ "package.json": '{"type":"module"}' });
  const platform = join(cwd, `node_modules/@subthread/cli-${process.platform}-${process.arch}`);
  await cp(dirname(launcher), join(cwd, "bin"), { recursive: true });
  await mkdir(platform, { recursive: true });
  await symlink(program("subthread"), join(platform, "subthread"));
  const running = start(["bin/subthread.js", "--version"], { command: process.execPath, cwd, env: { PATH: "" } });
  expect(await running.exit).toEqual(await subthread(["--version"]));
});

test("SIGTERM reaches the server", async () => {
  const cwd = await folderWith({ "subthread.toml": `[agents.a]\n${MODEL}`, ".env": "UNSET=set" });
  const running = npx(["serve", "--listen", "127.0.0.1:0"], { cwd });
  const [, url] = await running.until(/Listening on (\S+)\n/);
  expect((await fetch(`${url}/health`)).ok).toBe(true);
  expect((await running.stop()).code).toBe(0);
});

test("the example's types are current", async () => {
  const cwd = inRepository("examples/no-rust");
  expect(await npx(["types", "--check", "--out", "src/app.gen.ts"], { cwd }).exit).toMatchObject({ code: 0 });
});

const CONFIG = `
hooks_url = "http://127.0.0.1:3000"
[agents.support]
tools = ["subagent", "s3get"]
hooks = ["before_tool_call"]
client_data = { type = "object", properties = { locale = { type = "string" } }, required = ["locale"] }
[agents.researcher]
client_data = { type = "object", properties = { depth = { type = "integer" } }, required = ["depth"] }
[agents.researcher.output]
title = "App"
type = "object"
required = ["best"]
properties.best."$ref" = "#/$defs/Item"
"$defs".Item = { type = "object", properties = { score = { type = "number" } }, required = ["score"] }
[tools.s3get]
kind = "http"
url = "http://127.0.0.1:3000"
description = "d"
output = { type = "string", description = "*/ no code /*" }
[tools.s3get.input]
type = "object"
required = ["item", "tags"]
properties.item."$ref" = "#/$defs/Item"
properties.tags = { type = "object" }
"$defs".Item = { title = "Item", enum = ["a", "b"] }
${roster("background = true")}
hooks = ["client_data", "on_complete"]
${MODEL}`;

const USAGE = `
import type { SubagentData } from "subthread";
import { createHandler, type ToolsOf } from "subthread/server";
import type { App, Backend } from "./app.gen.js";

declare const child: App["agents"]["support"]["tools"]["subagent"]["data"];
child.output?.best.score satisfies number | undefined;
child satisfies SubagentData;
// @ts-expect-error
child.output?.worst;

createHandler<Backend, { sub: string }>({
  secret: "s",
  tools: { s3get: ({ item, tags }, { identity, clientData }) => (item satisfies "a" | "b") + identity.sub + clientData.locale + tags.any },
  agents: { support: { beforeToolCall(call) { if (call.tool === "s3get" && call.input.item === "a") return { deny: "no" }; } } },
  rosters: { subagent: { researcher: { clientData: () => ({ depth: 1 }), onComplete: (it) => it.output?.best.score.toFixed() } } },
});
createHandler({ secret: "s", tools: { anything: () => 1 }, agents: { any: { afterToolResult() {} } } });
// @ts-expect-error the hooks are missing
createHandler<Backend>({ secret: "s", tools: { s3get: () => "" } });
createHandler<ToolsOf<Backend>>({ secret: "s", tools: { s3get: () => "" } });
// @ts-expect-error the output is a string
createHandler<ToolsOf<Backend>>({ secret: "s", tools: { s3get: () => 1 } });
`;

test("types need no secrets, and hold a page and a backend to the config's schemas", async () => {
  const tsconfig = JSON.stringify({ extends: inRepository("tsconfig.base.json"), include: ["*.ts"] });
  const files = {
    "subthread.toml": CONFIG,
    "usage.ts": USAGE,
    "tsconfig.json": tsconfig,
    "package.json": '{"type":"module"}',
  };
  const cwd = await folderWith(files);
  await mkdir(join(cwd, "node_modules"));
  await symlink(inRepository("sdk-ts"), join(cwd, "node_modules/subthread"));
  expect(await npx(["types"], { cwd }).exit).toEqual({ code: 0, stdout: "Wrote app.gen.ts.\n", stderr: "" });
  expect(await start([], { command: inRepository("node_modules/.bin/tsc"), cwd }).exit).toMatchObject({
    code: 0,
    stdout: "",
  });

  await writeFile(join(cwd, "subthread.toml"), CONFIG.replaceAll("score", "rank"));
  expect((await npx(["types", "--check"], { cwd }).exit).stderr).toContain("out of date");
  expect((await npx(["types", "--out", "usage.ts"], { cwd }).exit).code).toBe(1);
  expect(await readFile(join(cwd, "usage.ts"), "utf8")).toBe(USAGE);
});
