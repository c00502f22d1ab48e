// What a topic works with: servers, databases and a stopwatch.
import { existsSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, launch } from "../lib/launch.mjs";
import { config, type Variant } from "./config.ts";
import { type Database, type Databases, sqliteIn } from "./database.ts";
import type { Outside } from "./outside.ts";
import { Server } from "./server.ts";

export type Row = Record<string, string | number | undefined>;

/** It gives tables by their titles. */
export type Topic = (rig: Rig) => Promise<Record<string, Row[]>>;

type Setting = {
  binary: string;
  /** For whatever this run makes. */
  folder: string;
  /** For filled databases. */
  kept: string;
  databases: Databases;
  outside: Outside;
  /** How many trees the large database has. */
  trees: number;
};

export type ServeOptions = Variant & { database?: Database; args?: string[] };

const SERVER_CORE = 1;

export class Rig {
  readonly setting: Setting;
  readonly outside: Outside;

  constructor(setting: Setting) {
    this.setting = setting;
    this.outside = setting.outside;
  }

  /** A new folder with a `subthread.toml`. */
  project(variant?: Variant): string {
    const folder = mkdtempSync(join(this.setting.folder, "app-"));
    writeFileSync(join(folder, "subthread.toml"), config(this.outside.url, variant));
    return folder;
  }

  /** Starts a server, by default on an empty database. */
  async serve({ database, args = [], ...variant }: ServeOptions = {}): Promise<Server> {
    const { binary, databases } = this.setting;
    database ??= await databases.create();
    const address = `127.0.0.1:${await freePort()}`;
    const process = await launch({
      command: [binary, "serve", "--listen", address, "--database", database.url, ...args],
      env: {},
      cwd: this.project(variant),
      core: SERVER_CORE,
      readyUrl: `http://${address}/health`,
    });
    return new Server(`http://${address}`, process, database, databases.pids);
  }

  /** A copy of what `fill` stores through a server. That happens once for each name, on SQLite, where it is quickest. */
  async filled(name: string, fill: (server: Server) => Promise<unknown>, variant?: Variant): Promise<Database> {
    const { kept, databases } = this.setting;
    const folder = join(kept, name);
    if (!existsSync(folder)) {
      const unfinished = mkdtempSync(`${folder}-unfinished-`);
      {
        await using server = await this.serve({ ...variant, database: sqliteIn(unfinished) });
        await fill(server);
      }
      renameSync(unfinished, folder);
    }
    return databases.create(folder);
  }
}
