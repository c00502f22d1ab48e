// Runs an example's real server and page, in a temporary folder.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect } from "vitest";
import { buildPage } from "../harness/browser.js";
import { program } from "../harness/program.js";

/** One server for a suite. It sees only the variables that it is given, so never the developer's own key. */
export function exampleForSuite(name: string, variables: () => Record<string, string> = () => ({})) {
  const example = { url: "", folder: "", lines: [] as string[] };
  let server: ChildProcess | undefined;

  beforeAll(async () => {
    example.folder = await mkdtemp(join(tmpdir(), "subthread-example-"));
    await buildPage(new URL(`../../examples/${name}/web`, import.meta.url), join(example.folder, "web/dist"));
    const env = { PORT: "0", ...variables() };
    const child = spawn(program(name), { cwd: example.folder, env, stdio: ["ignore", "pipe", "inherit"] });
    server = child;
    const output = createInterface(child.stdout).on("line", (line) => example.lines.push(line));
    const [first] = await Promise.race([once(output, "line"), once(output, "close")]);
    if (!first) throw new Error(`${name} ended before it listened.`);
    example.url = first.slice(first.indexOf("http://"));
  });

  afterAll(async () => {
    if (server?.kill("SIGINT")) expect(await once(server, "exit"), "Ctrl-C ends it cleanly").toEqual([0, null]);
    await rm(example.folder, { recursive: true });
  });
  return example;
}
