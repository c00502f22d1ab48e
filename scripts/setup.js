import { statSync } from "node:fs";
import { join } from "node:path";
import { root, runOrExit } from "./shell.js";

/** @param {string} file */
const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Installs the npm packages if they are missing or stale, and builds the SDK. */
export function setUp() {
  const stale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");
  // An install ends with the `prepare` script, which builds the SDK.
  runOrExit(stale ? "npm ci --include=dev" : "npm run prepare");
}
