import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** The repository's root folder. */
export const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * Runs a command line in the repository's root, and tells whether it succeeded.
 * @param {string} command
 * @param {Record<string, string>} [env]
 * @returns {boolean}
 */
export function run(command, env = {}) {
  console.log(`\n$ ${command}`);
  const options = { cwd: root, shell: true, env: { ...process.env, DO_NOT_TRACK: "1", ...env } };
  return spawnSync(command, { ...options, stdio: "inherit" }).status === 0;
}

/**
 * Like `run`, but a failure ends this process.
 * @param {string} command
 * @param {Record<string, string>} [env]
 */
export function runOrExit(command, env) {
  if (!run(command, env)) process.exit(1);
}
