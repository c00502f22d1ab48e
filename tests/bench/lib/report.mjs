// Renders results as Markdown.
const HEADINGS = {
  turnsPerSec: "turns/s",
  cpuMsPerTurn: "CPU ms/turn",
  peakRssMiB: "peak RSS MiB",
  idleRssMiB: "idle RSS MiB",
  wireKiBPerTurn: "wire KiB/turn",
  storedKiBPerTurn: "stored KiB/turn",
  writtenKiBPerTurn: "written KiB/turn",
  promptKiBPerTurn: "prompt KiB/turn",
  storedKiB: "stored KiB",
  serverCpuPct: "server %",
  modelCpuPct: "model %",
  driverCpuPct: "driver %",
  otherCpuPct: "other %",
  tokenP50Ms: "token p50 ms",
  tokenP99Ms: "token p99 ms",
  turnP50Ms: "turn p50 ms",
  firstChildTokenP50Ms: "first child token p50 ms",
  firstTurnMs: "first turn ms",
  readyMs: "ready ms",
};

function format(value) {
  if (typeof value !== "number") return value ?? "-";
  return String(value >= 100 ? Math.round(value) : Number(value.toFixed(value >= 10 ? 1 : 2)));
}

function table(rows) {
  const keys = Object.keys(rows[0]);
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [
    line(keys.map((key) => HEADINGS[key] ?? key)),
    line(keys.map((key) => (typeof rows[0][key] === "string" ? "---" : "--:"))),
    ...rows.map((row) => line(keys.map((key) => format(row[key])))),
  ].join("\n");
}

export function markdown({ results, failures }) {
  const tables = Object.entries(results).map(([workload, rows]) => `### ${workload}\n\n${table(rows)}`);
  const failed = failures.map(
    ({ target, workload, error }) => `**FAILED** ${target}, ${workload}: ${error.split("\n")[0]}`,
  );
  return [...tables, ...failed].join("\n\n");
}
