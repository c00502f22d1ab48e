// Subthread as users run it: `subthread serve` with default settings, every step synced to SQLite.
// Each turn opens its own socket, and watches the parent and all three children on it.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { cpus } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const name = "subthread";

const root = fileURLToPath(new URL("../../../..", import.meta.url));
const agent = new Agent({ keepAlive: true });

/** @type {string | undefined} */
let binary = process.env.SUBTHREAD_BIN;

function build() {
  // The driver is pinned to one core, which the build would inherit.
  const cargo = ["cargo", "build", "--release", "--package", "subthread", "--features", "cli"];
  execFileSync("taskset", ["-c", `0-${cpus().length - 1}`, ...cargo], { cwd: root, stdio: ["ignore", 2, 2] });
  return join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "release", "subthread");
}

/** @param {{ port: number, modelUrl: string, dataDir: string, scenario: Record<string, string>, database?: string }} rig */
export function server({ port, modelUrl, dataDir, scenario, database = `sqlite://${join(dataDir, "agents.db")}` }) {
  binary ??= build();
  const config = join(dataDir, "subthread.toml");
  writeFileSync(
    config,
    `[models.default]
provider = "openai-compatible"
model = "fake"
base_url = ${JSON.stringify(modelUrl)}

[agents.parent]
instructions = ${JSON.stringify(scenario.PARENT_PROMPT)}
tools = ["subagent"]

[agents.researcher]
instructions = ${JSON.stringify(scenario.CHILD_PROMPT)}

[tools.subagent]
kind = "subagent"
id = "bench.delegate.v1"

[tools.subagent.agents.researcher]
agent = "researcher"
description = ${JSON.stringify(scenario.CHILD_DESCRIPTION)}
`,
  );
  return { command: [binary, "serve", "--config", config, "--listen", `127.0.0.1:${port}`, "--database", database] };
}

/** @param {string} url @param {object} body @returns {Promise<void>} */
function post(url, body) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: "POST", agent, headers: { "content-type": "application/json" } }, (reply) => {
      reply.resume().on("end", () => (reply.statusCode === 202 ? resolve() : reject(new Error(`${reply.statusCode}`))));
    });
    sent.on("error", reject).end(JSON.stringify(body));
  });
}

/** Follows one thread's frames, and passes on each piece of the assistant's text once. */
class Follower {
  /** @type {Map<string, number>} How much of each message has been passed on. */
  #passed = new Map();
  /** Runs up to this number belong to earlier turns. */
  #earlier;
  /** @type {Set<string>} */
  #earlierRuns = new Set();
  seq = 0;
  done = false;

  /** @param {number} earlier @param {(text: string) => void} onText @param {(card: any) => void} onCard */
  constructor(earlier, onText, onCard) {
    this.#earlier = earlier;
    this.onText = onText;
    this.onCard = onCard;
  }

  /** @param {any} frame */
  snapshot({ seq, state }) {
    this.seq = seq;
    for (const run of state.runs) this.#run(run);
    for (const message of state.messages) this.#message(message);
  }

  /** @param {any} frame */
  patch({ seq, ops }) {
    if (seq !== ++this.seq) throw new Error("a patch is missing");
    for (const op of ops) {
      if (op.op === "append") this.#pass(op.messageId, op.text);
      else if (op.op === "message") this.#message(op.message);
      else if (op.op === "part" && op.part.data) this.onCard(op.part.data);
      else if (op.op === "run") this.#run(op.run);
    }
  }

  /** @param {any} run */
  #run({ runId, number, status, error }) {
    if (number <= this.#earlier) this.#earlierRuns.add(runId);
    else if (error) throw new Error(`a run failed: ${error.message}`);
    else if (status === "completed") this.done = true;
  }

  /** @param {any} message */
  #message({ id, role, runId, parts }) {
    if (role !== "assistant" || this.#earlierRuns.has(runId)) return;
    for (const part of parts) {
      if (part.type === "text") this.#pass(id, part.text.slice(this.#passed.get(id) ?? 0));
      else if (part.data) this.onCard(part.data);
    }
  }

  /** @param {string} id @param {string} text */
  #pass(id, text) {
    this.#passed.set(id, (this.#passed.get(id) ?? 0) + text.length);
    this.onText(text);
  }
}

/** @param {{ baseUrl: string, sendUrl?: string, thread: { id: string, state: any }, text: string, tally: any }} turn */
export async function runTurn({ baseUrl, sendUrl = baseUrl, thread, text, tally }) {
  const socket = new WebSocket(`${baseUrl.replace("http", "ws")}/v1/watch`);
  /** @type {Map<string, Follower>} */
  const byThread = new Map();
  /** @type {Map<number, Follower>} */
  const byEpoch = new Map();
  let bytes = 0;

  /** @param {string} agent @param {string} threadId @param {number} earlier @param {(text: string) => void} onText */
  const watch = (agent, threadId, earlier, onText) => {
    if (byThread.has(threadId)) return;
    const openCard = (card) => watch(card.agentId, card.threadId, 0, (delta) => tally.child(card.threadId, delta));
    byThread.set(threadId, new Follower(earlier, onText, openCard));
    socket.send(JSON.stringify({ type: "watch", agent, threadId }));
  };

  const earlier = thread.state.runs ?? 0;
  thread.state.runs = earlier + 1;
  const watched = new Promise((resolve, reject) => {
    socket.onerror = socket.onclose = () => reject(new Error("the socket closed"));
    socket.onopen = () => {
      socket.send(JSON.stringify({ type: "hello" }));
      watch("parent", thread.id, earlier, (delta) => tally.parent(delta));
    };
    socket.onmessage = ({ data }) => {
      try {
        bytes += data.length;
        const frame = JSON.parse(data);
        if (frame.type === "error") throw new Error(frame.error.message);
        if (frame.type === "snapshot") byEpoch.set(frame.epoch, byThread.get(frame.threadId));
        const follower = byEpoch.get(frame.epoch);
        follower?.[frame.type](frame);
        if (follower?.done && [...byThread.values()].every(({ done }) => done)) resolve();
      } catch (error) {
        reject(error);
      }
    };
  });

  try {
    await Promise.all([watched, post(`${sendUrl}/v1/agents/parent/threads/${thread.id}/messages`, { text })]);
    return tally.result(bytes);
  } finally {
    socket.close();
  }
}
