// Times one streaming turn in Chromium, for `<Chat />` and for the AI SDK's `useChat`. It needs Node 22.18 or later.
//   npm install --prefix tests/bench/render && npm run bench --prefix tests/bench/render -- --runs 3
import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { chromium } from "playwright-core";
import { executablePath, servePage } from "../../harness/browser.ts";
import { Feed } from "./feed.ts";
import { type Probed, probe } from "./probe.ts";
import { LAST_WORD, SECONDS, TOKENS_A_SECOND, turns } from "./turn.ts";

const targets = { Subthread: "", useChat: "useChat", "useChat, throttle 50": "useChat&throttle=50" };

const { values: options } = parseArgs({
  options: {
    runs: { type: "string", default: "3" },
    turn: { type: "string", multiple: true, default: Object.keys(turns) },
    // Keeps the last run's trace in this file, for the Performance panel of Chromium.
    trace: { type: "string" },
    target: { type: "string", multiple: true, default: Object.keys(targets) },
  },
});
if (!executablePath) throw new Error("Install Chromium, and put it on the PATH.");

const feed = new Feed();
const site = await servePage(new URL("./page", import.meta.url), {
  plugins: [feed.plugin],
  resolve: { dedupe: ["react", "react-dom"] },
});
const browser = await chromium.launch({ executablePath });

async function playTurn(query: string, countRenders: boolean) {
  const { cards, depth, history } = feed.turn;
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.addInitScript(probe, countRenders);
  await page.goto(`${site.url}?${query}`);
  await page.waitForFunction((count) => document.querySelectorAll(".st-message").length > count, history);
  for (let level = 1; level <= depth; level++) {
    await page.waitForFunction((count) => document.querySelectorAll(".st-card").length === count, cards * level);
    await page
      .locator(".st-card-toggle[aria-expanded=false]")
      .evaluateAll((all: HTMLElement[]) => all.map((it) => it.click()));
  }
  await page.waitForFunction(
    (count) => document.querySelectorAll(".st-card .st-message").length === count,
    cards * depth,
  );
  // As a reader does who wants to follow the streams.
  await page.locator(".st-scroller").evaluate((it) => it.scrollTo(0, it.scrollHeight));

  const devTools = await page.context().newCDPSession(page);
  await devTools.send("HeapProfiler.collectGarbage");
  // The thread's own CPU time, which other programs on the machine do not add to.
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.evaluate(() => {
    globalThis.probed = { frames: [], mostInAFrame: 0, bystanders: 0 };
  });
  await browser.startTracing(page, { path: options.trace, categories: ["devtools.timeline", "v8.execute"] });
  await feed.play();
  const sentAt = performance.now();
  const showsAll = ([word, count]: readonly [string, number]): boolean => {
    const last = document.querySelectorAll(".st-message:last-child > .st-markdown > p:last-child");
    return [...last].filter(({ textContent }) => textContent === word).length === count;
  };
  await page.waitForFunction(showsAll, [LAST_WORD, cards || 1] as const, { polling: 50, timeout: 600_000 });
  const lag = performance.now() - sentAt;
  const { metrics } = await devTools.send("Performance.getMetrics");
  const { frames, ...renders } = (await page.evaluate(() => globalThis.probed)) as Probed;
  const trace = await browser.stopTracing();
  await page.close();

  const millis = (name: string): number => (metrics.find((each) => each.name === name)?.value ?? Number.NaN) * 1000;
  const gaps = frames.slice(1).map((time, at) => time - (frames[at] as number));
  const timings = {
    "frames/s": (1000 * gaps.length) / gaps.reduce((sum, gap) => sum + gap),
    "frame p99 ms": quantile(gaps, 0.99),
    "script ms": scriptMillis(trace),
    "style+layout ms": millis("RecalcStyleDuration") + millis("LayoutDuration"),
    "main thread ms": millis("TaskDuration"),
    "lag at end ms": lag,
  };
  return { timings, renders };
}

/** CPU time in scripts. Chromium's own ScriptDuration leaves out promise callbacks, where a stream is read. */
function scriptMillis(trace: Buffer): number {
  const events: { name: string; tts: number; tdur?: number }[] = JSON.parse(String(trace)).traceEvents;
  const calls = events.filter(({ name, tdur }) => tdur && (name === "FunctionCall" || name === "RunMicrotasks"));
  let micros = 0;
  let counted = 0;
  for (const { tts: start, tdur = 0 } of calls.sort((a, b) => a.tts - b.tts)) {
    micros += Math.max(0, start + tdur - Math.max(start, counted));
    counted = Math.max(counted, start + tdur);
  }
  return micros / 1000;
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN;
}

console.log(`Chromium ${browser.version()}, ${cpus().length} cores of ${cpus()[0]?.model}.`);
for (const [id, turn] of Object.entries(turns).filter(([id]) => options.turn.includes(id))) {
  feed.turn = turn;
  const rows: Record<string, object> = {};
  for (const [name, query] of Object.entries(targets).filter(([name]) => options.target.includes(name))) {
    // The AI SDK has no protocol for a child's own children.
    if (query && turn.depth > 1) continue;
    const runs: Record<string, number>[] = [];
    while (runs.length < Number(options.runs)) runs.push((await playTurn(`turn=${id}&${query}`, false)).timings);
    const median = (column: string): number =>
      quantile(
        runs.map((run) => run[column] as number),
        0.5,
      );
    rows[name] = Object.fromEntries(Object.keys(runs[0] ?? {}).map((it) => [it, Number(median(it).toFixed(1))]));
  }
  console.log(
    `\n${turn.about} at ${TOKENS_A_SECOND} tokens a second for ${SECONDS} s, under ${turn.history} messages.`,
  );
  console.log(`Medians of ${options.runs}. Load average ${loadavg()[0]?.toFixed(1)}.`);
  console.table(rows);
  if (options.trace || !options.target.includes("Subthread")) continue;
  const { mostInAFrame, bystanders } = (await playTurn(targets.Subthread, true)).renders;
  console.log(`Subthread: at most ${mostInAFrame} render of a message a frame, and ${bystanders} of other messages.`);
}
await browser.close();
await site.close();
