// Runs the real `subthread` command on configs.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type AppContract, createClient, type SubthreadClient } from "subthread";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { program } from "./program.js";

/** `env` is the whole environment but for PATH and HOME, so that no real key reaches a test. */
export type Options = { cwd?: string; env?: Record<string, string>; command?: string };
export type Exit = { code: number | null; stdout: string; stderr: string };

export type Running = {
  process: ChildProcessWithoutNullStreams;
  /** What it has written so far. */
  output: { stdout: string; stderr: string };
  exit: Promise<Exit>;
  /** The first match in either output. It fails if the process ends without one. */
  until(pattern: RegExp): Promise<RegExpMatchArray>;
  stop(signal?: NodeJS.Signals): Promise<Exit>;
};

/** A folder of these files that lasts until the test ends. */
export async function folderWith(files: Record<string, string | Uint8Array> = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "subthread-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
  return folder;
}

/** Starts `subthread`, or another command. It is ended with the test. */
export function start(args: string[], { cwd, env, command = program("subthread") }: Options = {}): Running {
  const { PATH, HOME } = process.env;
  const child = spawn(command, args, { cwd, env: { PATH, HOME, DO_NOT_TRACK: "1", ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      child.emit("output");
    });
  }
  const exit = once(child, "close").then(([code]) => ({ code, ...output }));
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exit;
  };
  onTestFinished(async () => {
    const impatience = setTimeout(() => child.kill("SIGKILL"), 2000);
    await stop().finally(() => clearTimeout(impatience));
  });
  async function until(pattern: RegExp): Promise<RegExpMatchArray> {
    for (
      let ended = false;
      ;
      ended = await Promise.race([exit.then(Boolean), once(child, "output").then(() => false)])
    ) {
      const match = output.stdout.match(pattern) ?? output.stderr.match(pattern);
      if (match) return match;
      if (ended) throw new Error(`${command} ended without writing ${pattern}:\n${output.stdout}${output.stderr}`);
    }
  }
  return { process: child, output, exit, until, stop };
}

/** Runs `subthread` to its end, with `input` as its standard input. */
export function subthread(args: string[], options: Options & { input?: string } = {}): Promise<Exit> {
  const running = start(args, options);
  running.process.stdin.end(options.input);
  return running.exit;
}

/** The table that makes a scripted server the default model. */
export function defaultModel({ url }: { url: string }): string {
  return `[models.default]\nprovider = "openai-compatible"\nmodel = "scripted"\nbase_url = "${url}"\n`;
}

export type ServeOptions = Options & { files?: Parameters<typeof folderWith>[0]; database?: string; args?: string[] };

export type Served = Running & {
  url: string;
  folder: string;
  database: string;
  client<App extends AppContract = AppContract>(token?: string): SubthreadClient<App>;
  /** Starts it again, on the same port and database. */
  again(): Promise<Served>;
};

/** Serves a config until the test ends, from a folder and a SQLite database of its own. */
export async function serveConfig(toml: string, options: ServeOptions = {}): Promise<Served> {
  const folder = await folderWith({ "subthread.toml": toml, ...options.files });
  const { database = `sqlite://${join(folder, "test.db")}`, args = [] } = options;
  async function serve(address: string): Promise<Served> {
    const config = join(folder, "subthread.toml");
    const running = start(["serve", "--config", config, "--listen", address, "--database", database, ...args], options);
    const [, url = "", bound = ""] = await running.until(/Listening on (http:\/\/(\S+))\n/);
    const client: Served["client"] = (token) => createClient({ url, token, WebSocket });
    return { ...running, url, folder, database, client, again: () => serve(bound) };
  }
  return serve("127.0.0.1:0");
}
