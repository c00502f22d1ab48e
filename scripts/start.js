// Builds and serves an example: `npm start`, or `npm start -- minimal`.
import { execSync, spawn } from "node:child_process";
import { join } from "node:path";
import { setUp } from "./setup.js";
import { root, runOrExit } from "./shell.js";

const examples = ["support-desk", "minimal", "research-team"];
const [example = "support-desk"] = process.argv.slice(2);
if (!examples.includes(example)) {
  console.error(`There is no example named ${example}. Choose from: ${examples.join(", ")}.`);
  process.exit(2);
}

setUp();
runOrExit(`npm run build --workspace examples/${example}`);
runOrExit(`cargo build --package ${example}`);
console.log();

const { target_directory } = JSON.parse(`${execSync("cargo metadata --no-deps --format-version 1", { cwd: root })}`);
const server = spawn(join(target_directory, "debug", example), {
  cwd: join(root, "examples", example),
  stdio: "inherit",
});
// The server shuts down gracefully, so this waits for it.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) process.on(signal, () => server.kill(signal));
server.on("exit", (code) => process.exit(code ?? 1));
