// Times each feature on small and large inputs, and prints the tables of docs/capacity.md.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { markdown } from "../lib/report.mjs";
import { DATABASES } from "./database.ts";
import { Outside } from "./outside.ts";
import { Rig, type Topic } from "./rig.ts";
import { commands } from "./topics/commands.ts";
import { history } from "./topics/history.ts";
import { opening } from "./topics/opening.ts";
import { operations } from "./topics/operations.ts";
import { providers } from "./topics/providers.ts";
import { telemetry } from "./topics/telemetry.ts";
import { tools } from "./topics/tools.ts";
import { trees } from "./topics/trees.ts";
import { watchers } from "./topics/watchers.ts";

const TOPICS: Record<string, Topic> = {
  trees,
  watchers,
  opening,
  history,
  providers,
  operations,
  tools,
  telemetry,
  commands,
};

function refuse(problem: string): never {
  console.error(`${problem}
Usage: SUBTHREAD_BIN=PROGRAM node run.ts [--database sqlite|postgres] [--only TOPIC,...] [--trees 100000] [--keep FOLDER]
Topics: ${Object.keys(TOPICS).join(", ")}`);
  process.exit(2);
}

const { values } = parseArgs({
  options: {
    database: { type: "string", default: "sqlite" },
    only: { type: "string" },
    trees: { type: "string", default: "100000" },
    keep: { type: "string" },
  },
});
const binary = resolve(process.env.SUBTHREAD_BIN || refuse("SUBTHREAD_BIN must name a release build."));
const start = DATABASES[values.database] ?? refuse(`There is no database "${values.database}".`);
// `commands` uses no database, so one run of it is enough.
const usual = Object.keys(TOPICS).filter((name) => name !== "commands" || values.database === "sqlite");
const chosen = (values.only?.split(",") ?? usual).map((name) => TOPICS[name] ?? refuse(`There is no topic "${name}".`));
if (!/^[1-9]\d*$/.test(values.trees)) refuse("--trees takes a count.");

const folder = mkdtempSync(join(tmpdir(), "subthread-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
const kept = resolve(values.keep ?? folder);
mkdirSync(kept, { recursive: true });

const [databases, outside] = [await start(folder, binary), await Outside.start()];
const rig = new Rig({ binary, folder, kept, databases, outside, trees: Number(values.trees) });
for (const topic of chosen) {
  const began = performance.now();
  console.log(`${markdown({ results: await topic(rig), failures: [] })}\n`);
  console.error(`${topic.name} took ${Math.round((performance.now() - began) / 1000)} s`);
}
process.exit();
