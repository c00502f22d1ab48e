#!/usr/bin/env node
// `npx subthread`. The subcommands listed here run in Node, and any other goes to the native program.
import { forward } from "./native.js";

/** Each resolves with the exit code. They load on demand, so that none slows another. */
const commands = new Map<string, () => Promise<{ run(args: string[]): Promise<number> }>>([
  ["console", () => import("./console.js")],
  ["types", () => import("./types.js")],
]);

const [name = "", ...rest] = process.argv.slice(2);
try {
  const command = await commands.get(name)?.();
  process.exitCode = await (command ? command.run(rest) : forward(process.argv.slice(2)));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
