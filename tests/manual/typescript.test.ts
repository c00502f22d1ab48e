import { cp, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, start } from "../harness/command.js";
import { program } from "../harness/program.js";
import { manual, root, tokensOf } from "./pages.js";

/** A sample whose first line names its file keeps that name, so that its neighbours can import it. */
function samplesOf(page: string): [string, string][] {
  const blocks = tokensOf(page, "code").filter(({ lang }) => lang === "ts" || lang === "tsx");
  return blocks.map(({ text, lang }, index) => [
    text.match(/^\/\/ (\S+\.tsx?)/)?.[1] ?? `${basename(page, ".md")}-${index + 1}.${lang}`,
    text.replace(/from "[./@]+\/app\.gen"/, 'from "#contract"'),
  ]);
}

const QUICKSTART = join("docs", "quickstart.md");

/** Compiles a folder's files against the types of its config. */
async function compile(cwd: string, ...first: string[][]) {
  await symlink(join(root, "node_modules"), join(cwd, "node_modules"));
  const env = { SUBTHREAD_BINARY: program("subthread") };
  const node = (script: string, ...args: string[]) =>
    start([join(root, script), ...args], { command: process.execPath, cwd, env }).exit;
  for (const args of [...first, ["types"]]) {
    expect(await node("sdk-ts/dist/bin/subthread.js", ...args)).toMatchObject({ code: 0 });
  }
  expect(await node("node_modules/typescript/bin/tsc")).toEqual({ code: 0, stdout: "", stderr: "" });
}

test("the quickstart's page compiles, against the config that `init` writes", async () => {
  const block = (lang: string) => tokensOf(QUICKSTART, "code").find((it) => it.lang === lang)?.text ?? "";
  await compile(await folderWith({ "main.tsx": block("tsx"), "tsconfig.json": block("json") }), ["init"]);
});

test("every other TypeScript sample compiles, against the types of a config", async () => {
  const samples = manual.filter((page) => page !== QUICKSTART).flatMap(samplesOf);
  expect(samples.length).toBeGreaterThan(0);
  const cwd = await folderWith(Object.fromEntries(samples));
  await cp(join(import.meta.dirname, "context"), cwd, { recursive: true });
  await compile(cwd);
});
