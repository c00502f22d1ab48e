// Vitest's global set-up: builds the programs that the tests start. SKIP_BUILD=1 uses them as they are.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    programFolder: string;
  }
}

export default function build(project: TestProject): void {
  const cargo = (args: string) => execFileSync("cargo", args.split(" "), { stdio: ["ignore", "pipe", "inherit"] });
  // With every target, the dependencies get the features that `cargo test` gives them, and are not built twice.
  if (!process.env.SKIP_BUILD) cargo("build --workspace --all-features --all-targets");
  const { target_directory } = JSON.parse(`${cargo("metadata --no-deps --format-version 1")}`);
  project.provide("programFolder", join(target_directory, "debug"));
}
