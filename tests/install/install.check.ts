// Installs the last commit outside the checkout, in each way that a user can, and runs a delegation with it.
// Every build is a debug build in one CARGO_TARGET_DIR, which is kept. `npm run check:install -- -t NAME` runs a part.
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/shell.js";
import { folderWith, start } from "../harness/command.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { delegate, say, script } from "../harness/script.js";

const scratch = await mkdtemp(join(tmpdir(), "subthread-install-"));
afterAll(() => rm(scratch, { recursive: true, force: true }));

/** Without what `npm run` adds, which would lend the checkout's own packages and settings. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name))),
  PATH: `${process.env.PATH}`
    .split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(root, "target/install"),
  CARGO_PROFILE_DEV_DEBUG: "false",
  DO_NOT_TRACK: "1",
};

async function run(cwd: string, command: string, ...args: string[]) {
  return promisify(execFile)(command, args, { cwd, env, maxBuffer: 1 << 26 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

/** Does a step when a test first needs it. */
function once<T>(step: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= step());
}

const checkout = join(scratch, "checkout");
const gitUrl = pathToFileURL(checkout).href;
await run(root, "git", "clone", "--quiet", root, checkout);
const { version } = JSON.parse(await readFile(join(checkout, "package.json"), "utf8"));

const packedCrate = once(async () => {
  await run(checkout, "cargo", "package", "--package", "subthread", "--locked", "--no-verify");
  // With the time of unpacking, or cargo would take it for the last run's source.
  await run(scratch, "tar", "-xmzf", join(env.CARGO_TARGET_DIR, `package/subthread-${version}.crate`));
  return join(scratch, `subthread-${version}`);
});

async function installCommand(name: string, ...source: string[]): Promise<string> {
  const options = ["--locked", "--debug", "--features", "cli", "--root", join(scratch, name)];
  await run(scratch, "cargo", "install", "subthread", ...source, ...options);
  return join(scratch, name, "bin/subthread");
}

/** The minimal example's page, beside the job, with these packages installed. */
async function webApp(name: string, react: number, packages: string[]): Promise<string> {
  const folder = join(scratch, name);
  await cp(join(checkout, "examples/minimal/web"), folder, { recursive: true });
  await cp(new URL("job.ts", import.meta.url), join(folder, "job.ts"));
  const compilerOptions = { strict: true, jsx: "react-jsx", module: "preserve", outDir: "out", types: ["node"] };
  await writeFile(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await writeFile(join(folder, "package.json"), '{ "type": "module" }');
  const ofReact = ["react", "react-dom", "@types/react", "@types/react-dom"].map((it) => `${it}@${react}`);
  await run(folder, "npm", "install", ...packages, ...ofReact, "typescript", "vite", "ws", "@types/ws", "@types/node");
  await run(folder, "npx", "tsc");
  await run(folder, "npx", "vite", "build");
  return folder;
}

const routes = {
  packages: {
    dependency: async () => ["--path", await packedCrate()],
    command: once(async () => installCommand("packed-command", "--path", await packedCrate())),
    web: once(async (): Promise<string> => {
      const [packed, program] = [join(scratch, "packed"), await routes.packages.command()];
      await run(checkout, "npm", "ci", "--include=dev");
      await run(checkout, "node", "scripts/pack.js", packed, `${process.platform}-${process.arch}=${program}`);
      const tarballs = (await readdir(packed)).map((name) => join(packed, name));
      return webApp("packed-web", 19, tarballs);
    }),
    path: async () => env.PATH,
  },
  git: {
    dependency: async () => ["--git", gitUrl],
    command: once(() => installCommand("git-command", "--git", gitUrl)),
    web: once(() => webApp("git-web", 18, [`git+${gitUrl}`])),
    // A git URL brings no native program, so `npx subthread` finds cargo's.
    path: async (): Promise<string> => [join(await routes.git.command(), ".."), env.PATH].join(delimiter),
  },
};

async function expectDelegation(web: string, url: string, agent: string, child: string): Promise<void> {
  const answer = JSON.stringify({ summary: "Done.", findings: [] });
  const task = script(say(answer));
  const { stdout } = await run(web, "node", "out/job.js", url, agent, script(delegate(child, task)));
  expect(JSON.parse(stdout)).toEqual({ status: "completed", child: [task, answer] });
}

describe.for(Object.entries(routes))("from %s", ([, route]) => {
  test("a page and a script compile against the npm package, and every entry loads", async () => {
    const entries = ["", "/react", "/ui", "/admin", "/testing", "/server"].map((it) => `import "subthread${it}";`);
    await run(await route.web(), "node", "--input-type=module", "--eval", entries.join(""));
  });

  test("the command serves a delegation", async () => {
    const [cwd, model] = [await route.web(), await scriptedOpenAi()];
    const options = { cwd, env: { PATH: await route.path() }, command: join(cwd, "node_modules/.bin/subthread") };
    for (const args of [["init", "--base-url", model.url, "--model", "scripted"], ["types"]]) {
      expect(await start(args, options).exit).toMatchObject({ code: 0 });
    }
    const [, url = ""] = await start(["serve", "--listen", "127.0.0.1:0"], options).until(/Listening on (\S+)\n/);
    await expectDelegation(cwd, url, "assistant", "researcher");
  });

  test("a new crate serves a delegation, with nothing that it did not ask for", async () => {
    const cwd = await folderWith({ "Cargo.toml": '[package]\nname = "installed"\nedition = "2024"\n' });
    await cp(join(checkout, "examples/minimal/src"), join(cwd, "src"), { recursive: true });
    await mkdir(join(cwd, "web"));
    await run(cwd, "cargo", "add", "subthread", ...(await route.dependency()));
    const crates = (await run(cwd, "cargo", "tree", "--prefix", "none", "--format", "{p}")).stdout.match(/^\S+/gm);
    const optional = /^(clap|indicatif|rquickjs|rmcp|rig-core|sqlx-postgres|opentelemetry|metrics|toml)$/;
    expect(crates).toContain("sqlx-sqlite");
    expect(crates?.filter((name) => optional.test(name))).toEqual([]);

    const features = ["--features", "tower-http/fs,tokio/macros"];
    await run(cwd, "cargo", "add", "axum", "tokio", "tower-http", "tracing-subscriber", ...features);
    await run(cwd, "cargo", "build");
    const command = join(env.CARGO_TARGET_DIR, "debug/installed");
    const server = start([], { cwd, command, env: { PORT: "0", OPENAI_BASE_URL: (await scriptedOpenAi()).url } });
    const [, url] = await server.until(/is at (\S+)\n/);
    await expectDelegation(await route.web(), `${url}/api`, "editor", "poet");
  });
});

test("the packed crate holds its licence and every file that it includes", async () => {
  const crate = await packedCrate();
  const included = (await readFile(join(crate, "src/lib.rs"), "utf8")).matchAll(/include_str!\("(.+?)"\)/g);
  const files = await readdir(crate, { recursive: true });
  const needed = ["LICENSE", "README.md", ...[...included].map(([, path = ""]) => join("src", path))];
  expect(needed.filter((file) => !files.includes(file))).toEqual([]);
});

const { packages } = JSON.parse((await run(checkout, "cargo", "metadata", "--no-deps", "--format-version=1")).stdout);
const { features } = packages.find(({ name }: { name: string }) => name === "subthread");

test.for(["", ...Object.keys(features)])("the features [%s] compile alone, without a warning", async (feature) => {
  const { stderr } = await run(await packedCrate(), "cargo", "check", "--locked", `--features=${feature}`);
  expect(stderr).not.toMatch(/^warning/m);
});
