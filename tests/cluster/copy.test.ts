import { expect, onTestFinished, test } from "vitest";
import { hasPostgres, startPostgres } from "../../scripts/postgres.js";
import { serveScripted } from "../config/support.js";
import { subthread } from "../harness/command.js";

const CONFIG = '[agents.support]\ninstructions = "Answer."';

test.skipIf(!hasPostgres("db copy", { own: true }))("a thread goes on after `subthread db copy`", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const before = await serveScripted(CONFIG);
  const { thread } = await before.ask("Hello");
  const state = await thread.refresh();
  const copy = () => subthread(["db", "copy", "--from", before.server.database, "--to", postgres.url]);

  expect(await copy()).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop that one first") });
  await before.server.stop();
  expect(await copy()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Copied \d+ rows/) });

  const after = await serveScripted(CONFIG, { database: postgres.url });
  const moved = after.server.client().agent("support").thread(thread.threadId);
  expect(await moved.refresh()).toEqual(state);
  expect(await (await moved.send("Again")).wait()).toMatchObject({ number: 2, status: "completed" });
});
