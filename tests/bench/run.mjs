// The driver: runs the chosen workloads against the chosen targets and prints the results.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { pathToFileURL } from "node:url";
import { parseOptions, USAGE } from "./lib/options.mjs";
import { markdown } from "./lib/report.mjs";
import { workloads } from "./lib/workloads.mjs";

/** A bare name is a bundled target; anything with a dot or slash is a path to a module. */
async function loadTarget(spec) {
  const url = /[./]/.test(spec) ? pathToFileURL(spec) : new URL(`targets/${spec}/target.mjs`, import.meta.url);
  const target = { name: spec, ...(await import(url)) };
  for (const key of ["server", "runTurn"]) {
    if (typeof target[key] !== "function") throw new Error(`${spec} must export a function named ${key}`);
  }
  return target;
}

async function main() {
  const options = parseOptions();
  if (options.help) return console.log(USAGE);
  const unknown = options.workloads.find((name) => !Object.hasOwn(workloads, name));
  if (unknown) throw new Error(`unknown workload "${unknown}"\n${USAGE}`);
  const targets = await Promise.all(options.targets.map(loadTarget));
  execFileSync("taskset", ["-a", "-c", "-p", String(options.driverCore), String(process.pid)]);

  const report = { node: process.version, cpu: cpus()[0].model, options, results: {}, failures: [] };
  for (const workload of options.workloads) {
    for (const target of targets) {
      console.error(`${workload}: ${target.name}`);
      try {
        const rows = [await workloads[workload](target, options)].flat();
        report.results[workload] ??= [];
        report.results[workload].push(...rows.map((row) => ({ target: target.name, ...row })));
      } catch (error) {
        console.error(`FAILED: ${error.message}`);
        report.failures.push({ target: target.name, workload, error: error.message });
        process.exitCode = 1;
      }
    }
  }

  if (options.json) console.error(`\n${markdown(report)}`);
  console.log(options.json ? JSON.stringify(report, null, 2) : markdown(report));
}

// Exiting runs the hooks that stop the servers and remove their data.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

try {
  await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
process.stdout.write("", () => process.exit());
