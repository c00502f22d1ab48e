// Runs every check, or those named: `npm test -- biome tsc`.
import { setUp } from "./setup.js";
import { COULD_NOT_RUN, run } from "./shell.js";

const checks = {
  rustfmt: "cargo fmt --all --check",
  clippy: "cargo clippy --workspace --all-features --all-targets -- -D warnings",
  biome: "npx biome check --error-on-warnings",
  layout: "node scripts/check-layout.js",
  tsc: "npm exec --workspaces --include-workspace-root -- tsc && npx tsc --project tests/bench/features",
  cargo: "cargo test --workspace --all-features --no-fail-fast",
  postgres: "node scripts/with-postgres.js cargo test --workspace --all-features --test it",
  cluster: "node scripts/with-postgres.js cargo test --workspace --all-features --test it cluster:: -- --ignored",
  vitest: "npm test --workspaces --if-present",
  react18: "npm ci --prefix tests/react-18 --include=dev && npm test --prefix tests/react-18",
  package: "npm run lint:package --workspace sdk-ts",
  size: "npm run size --workspace sdk-ts",
};

const named = process.argv.slice(2);
const unknown = named.find((name) => !(name in checks));
if (unknown) {
  console.error(`There is no check named ${unknown}. Choose from: ${Object.keys(checks).join(", ")}.`);
  process.exit(2);
}

setUp();

const results = Object.entries(checks)
  .filter(([name]) => named.length === 0 || named.includes(name))
  .map(([name, command]) => {
    const start = performance.now();
    const status = run(command);
    const outcome = status === 0 ? "ok" : status === COULD_NOT_RUN ? "NOT RUN" : "FAILED";
    return { name, outcome, seconds: (performance.now() - start) / 1000 };
  });

console.log();
for (const { name, outcome, seconds } of results) {
  console.log(`${outcome.padEnd(7)}  ${name.padEnd(10)} ${seconds.toFixed(1)} s`);
}
process.exitCode = results.some(({ outcome }) => outcome === "FAILED") ? 1 : 0;
