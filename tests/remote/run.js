// Installs Pydantic AI and LangGraph, and runs them as remote children. `npm test` leaves this out.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** @type {(path: string) => string} */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const python = here(".venv/bin/python");

execFileSync("python3", ["-m", "venv", here(".venv")], { stdio: "inherit" });
execFileSync(python, ["-m", "pip", "install", "--quiet", "-r", here("requirements.txt")], { stdio: "inherit" });
execFileSync("npx", ["vitest", "run", "remote/"], {
  cwd: here(".."),
  stdio: "inherit",
  env: { ...process.env, REMOTE_AGENTS_PYTHON: python },
});
