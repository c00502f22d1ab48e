// Runs the Rust tests on Postgres: `node scripts/with-postgres.js cargo test --all-features --test it`.
import { spawnSync } from "node:child_process";
import { hasPostgres, testPostgres } from "./postgres.js";
import { COULD_NOT_RUN } from "./shell.js";

const [program = "", ...args] = process.argv.slice(2);
if (!hasPostgres("Rust integration tests")) process.exit(COULD_NOT_RUN);

// An interrupt ends the command, and the server is then removed as usual.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
const postgres = await testPostgres();
const env = { ...process.env, SUBTHREAD_TEST_POSTGRES: postgres.url };
process.exitCode = spawnSync(program, args, { env, stdio: "inherit" }).status ?? 1;
await postgres.close();
