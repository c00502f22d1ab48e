// All that is outside the server: every provider, a backend's tools, a webhook and a trace collector.
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { eventsOf, FORMATS, type Provider } from "./formats.ts";

/** One reply of the model. It is sent in one piece unless it has a pace. */
export type Step = {
  say?: string;
  calls?: [name: string, input: unknown][];
  paceMs?: number;
  after?: Promise<unknown>;
};

/** Text of this many tokens, at six bytes each. */
export const tokens = (count: number): string => "token ".repeat(count);
export const call = (name: string, input: unknown): Step => ({ calls: [[name, input]] });
export const delegate = (task: string, options: object = {}): Step =>
  call("subagent", { agent: "worker", task, ...options });

/** It emits the name of each script when the model is asked for a step of it, and `webhook` and `traces` for those. */
export class Outside extends EventEmitter {
  url = "";
  /** Of all requests to a model so far. */
  promptBytes = 0;
  #scripts = new Map<string, Step[]>();
  #ids = 0;

  static async start(): Promise<Outside> {
    const outside = new Outside().setMaxListeners(0);
    const server = createServer({ keepAliveTimeout: 600_000 }, (...exchange) => outside.#answer(...exchange));
    await once(server.listen(0, "127.0.0.1"), "listening");
    outside.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return outside;
  }

  /** A message that has the model take these steps, one a request. Past the last, and to any other, it says "Done." */
  message(...steps: Step[]): string {
    return this.#script("Message", steps);
  }

  /** The same for a child. A parent's prompt quotes it, so it has a mark of its own. */
  task(...steps: Step[]): string {
    return this.#script("Task", steps);
  }

  #script(mark: string, steps: Step[]): string {
    const name = `${mark} #${(++this.#ids).toString().padStart(8, "0")}`;
    this.#scripts.set(name, steps);
    return name;
  }

  /** Searching the bytes serves every format, and keeps a long prompt cheap on this side. */
  #nextStep(prompt: Buffer): Step | undefined {
    const mark = prompt.includes("Message #") ? "Message #" : "Task #";
    const at = prompt.lastIndexOf(mark);
    const name = prompt.toString("utf8", at, at + mark.length + 8);
    this.emit(name);
    return this.#scripts.get(name)?.shift();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const [, service = ""] = (request.url ?? "").split("/");
    if (!(service in FORMATS)) {
      this.emit(service);
      const reply = service === "echo" ? JSON.stringify(JSON.parse(body.toString()).input) : "";
      return void response.writeHead(200, { "content-type": "application/json" }).end(reply);
    }
    this.promptBytes += body.length;
    const step = this.#nextStep(body) ?? { say: "Done." };
    const calls = (step.calls ?? []).map(([name, input]) => ({ id: `call_${++this.#ids}`, name, input }));
    const events = eventsOf(service as Provider, { words: step.say?.split(/(?<= )/) ?? [], calls });
    await step.after;
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (!step.paceMs) return void response.end(events.join(""));
    for (const event of events) {
      response.write(event);
      await sleep(step.paceMs);
    }
    response.end();
  }
}
