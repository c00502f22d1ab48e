import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** The repository's root folder. */
export const root = fileURLToPath(new URL("..", import.meta.url));

/** The exit status of a check that lacks something it needs. */
export const COULD_NOT_RUN = 77;

/**
 * Runs a command line in the repository's root, and returns its exit status.
 * @param {string} command
 * @param {Record<string, string>} [env]
 * @returns {number | null}
 */
export function run(command, env = {}) {
  console.log(`\n$ ${command}`);
  const options = { cwd: root, shell: true, env: { ...process.env, DO_NOT_TRACK: "1", ...env } };
  return spawnSync(command, { ...options, stdio: "inherit" }).status;
}

/**
 * Like `run`, but a failure ends this process.
 * @param {string} command
 * @param {Record<string, string>} [env]
 */
export function runOrExit(command, env) {
  if (run(command, env) !== 0) process.exit(1);
}
