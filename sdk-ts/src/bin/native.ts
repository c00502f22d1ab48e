// Finds and runs the native program.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";

const file = process.platform === "win32" ? "subthread.exe" : "subthread";
const platformPackage = `@subthread/cli-${process.platform}-${process.arch}`;

/** The one that SUBTHREAD_BINARY names, or this platform's package, or one on the PATH. */
function locate(): string {
  const modules = createRequire(import.meta.url).resolve.paths(platformPackage) ?? [];
  const folders = [...modules.map((it) => join(it, platformPackage)), ...(process.env.PATH ?? "").split(delimiter)];
  const candidates = folders.filter(Boolean).map((folder) => join(folder, file));
  const found = process.env.SUBTHREAD_BINARY || candidates.find(isNative);
  if (found) return found;
  throw new Error(
    `The native program is missing. Install ${platformPackage}, which is an optional dependency of subthread, or put ` +
      "a build of it on the PATH (`cargo install subthread --features cli`), or set SUBTHREAD_BINARY to its path.",
  );
}

/** Package managers put this very script on the PATH, under the same name. */
function isNative(path: string): boolean {
  if (!existsSync(path) || !statSync(path).isFile()) return false;
  const [descriptor, start] = [openSync(path, "r"), Buffer.alloc(2)];
  readSync(descriptor, start);
  closeSync(descriptor);
  return `${start}` !== "#!";
}

async function exitCode(child: ChildProcess): Promise<number> {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // A Windows console tells the child itself, and `kill` there is never graceful.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** Runs it in this terminal, and resolves with its exit code. */
export function forward(args: string[]): Promise<number> {
  return exitCode(spawn(locate(), args, { stdio: "inherit" }));
}

/** Like `forward`, but keeps what it prints. */
export async function capture(args: string[]): Promise<{ code: number; output: string }> {
  const child = spawn(locate(), args, { stdio: ["ignore", "pipe", "inherit"] });
  const [code, output] = await Promise.all([exitCode(child), text(child.stdout)]);
  return { code, output };
}
