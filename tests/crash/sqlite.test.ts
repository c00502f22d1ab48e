import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { createClient, textOf } from "subthread";
import { expect, onTestFinished, test } from "vitest";
import { createSqlite } from "../harness/database.js";
import { program } from "../harness/program.js";
import { serverForSuite } from "../harness/server.js";
import { connect } from "../harness/session.js";

const server = serverForSuite(createSqlite);

test("a second process on one file is refused, and the first goes on", async () => {
  const second = promisify(execFile)(program("subthread-fixture"), ["serve", "127.0.0.1:0", server.databaseUrl]);
  await expect(second).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("another Subthread process") });
  expect(await (await connect(server).thread.send("Hi")).wait()).toMatchObject({ status: "completed" });
});

test("a full disk refuses sends, serves reads, and keeps exactly what was acknowledged", async () => {
  await server.stop();
  // A limit on file size makes writes fail as a full disk does.
  const limited = `trap '' XFSZ; ulimit -f 2048; exec "$0" serve 127.0.0.1:0 "$1"`;
  const cramped = spawn("sh", ["-c", limited, program("subthread-fixture"), server.databaseUrl]);
  onTestFinished(() => void cramped.kill("SIGKILL"));
  const url = `http://127.0.0.1:${Number(await once(cramped.stdout, "data"))}/api`;
  const thread = createClient({ url, token: "full:ada", retries: 0 }).agent("support").thread("main");

  const acknowledged: string[] = [];
  const fill = async () => {
    for (;;) {
      const text = `${acknowledged.length} ${"x".repeat(50_000)}`;
      await thread.send(text);
      acknowledged.push(text);
    }
  };
  await expect(fill()).rejects.toMatchObject({ code: "unavailable", status: 503 });
  expect(acknowledged).not.toEqual([]);
  expect((await thread.refresh()).runs).toHaveLength(acknowledged.length);

  cramped.kill("SIGKILL");
  await once(cramped, "exit");
  await server.start();
  const reopened = connect(server, { token: "full:ada", threadId: "main" }).thread;
  await expect.poll(async () => (await reopened.refresh()).thread?.status).toBe("idle");
  expect((await reopened.refresh()).messages.map(textOf)).toEqual(
    acknowledged.flatMap((text) => [text, `You said: ${text}`]),
  );
});
