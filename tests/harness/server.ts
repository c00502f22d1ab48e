import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterAll, beforeAll } from "vitest";
import { createDatabase, type Database } from "./database.js";
import { program } from "./program.js";

/** The fixture server, as a process. It keeps its port and its database across restarts. */
export class Server {
  #process?: ChildProcess;
  #port = 0;
  databaseUrl: string;

  constructor(databaseUrl = "") {
    this.databaseUrl = databaseUrl;
  }

  /** What `createClient` takes. */
  get url(): string {
    return `http://127.0.0.1:${this.#port}/api`;
  }

  /** Resolves once it listens. */
  async start(): Promise<void> {
    const args = ["serve", `127.0.0.1:${this.#port}`, this.databaseUrl];
    // It ends when its input closes, so it cannot outlive a test run that is killed.
    const child = spawn(program("subthread-fixture"), args, { stdio: ["pipe", "pipe", "inherit"] });
    this.#process = child;
    for await (const line of createInterface(child.stdout)) {
      this.#port = Number(line);
      return;
    }
    throw new Error("The fixture server ended before it listened.");
  }

  /** For a signal that does not end it, such as `SIGSTOP`. */
  signal(signal: NodeJS.Signals): void {
    this.#process?.kill(signal);
  }

  /** Resolves once it has ended. `SIGKILL` is a crash, and `SIGTERM` a graceful shutdown. */
  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const child = this.#process;
    if (child?.kill(signal)) await once(child, "exit");
  }
}

/** One server, on a database of its own, for the tests of a file or a `describe`. */
export function serverForSuite(create: () => Promise<Database> = createDatabase): Server {
  const server = new Server();
  let database: Database | undefined;
  beforeAll(async () => {
    database = await create();
    server.databaseUrl = database.url;
    await server.start();
  });
  afterAll(async () => {
    await server.stop();
    await database?.remove();
  });
  return server;
}
