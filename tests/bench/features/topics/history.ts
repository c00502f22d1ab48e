// One thread that delegates on each of 1,000 turns.
import { call, delegate, tokens } from "../outside.ts";
import type { Rig, Row, Topic } from "../rig.ts";
import { checkCalls, completed, type Server } from "../server.ts";
import { timeCommand } from "./commands.ts";

const MARKS = [10, 100, 1000];
/** A mark's figure is the mean of the turns up to it. */
const ROUNDS = 5;

function turn({ outside }: Rig, server: Server, id: string): Promise<string> {
  const answer = { say: tokens(30) };
  return completed(server.thread(id).send(outside.message(delegate(outside.task(answer)), answer)));
}

async function grow(rig: Rig, server: Server, id: string, marks: number[]): Promise<Row[]> {
  const [rows, stored] = [[] as Row[], await server.database.storedBytes()];
  let turns = 0;
  for (const mark of marks) {
    for (; turns < mark - ROUNDS; turns++) await turn(rig, server, id);
    const sent = rig.outside.promptBytes;
    const cost = await server.time(ROUNDS, () => turn(rig, server, id));
    turns = mark;
    rows.push({
      Turn: mark.toLocaleString("en"),
      "Prompts KiB": (rig.outside.promptBytes - sent) / ROUNDS / 1024,
      ...cost,
      "Stored KiB a turn so far": ((await server.database.storedBytes()) - stored) / mark / 1024,
    });
  }
  await checkCalls(server.thread(id));
  return rows;
}

async function use(rig: Rig, server: Server, id: string): Promise<Record<string, number>> {
  const [thread, { threads }] = [server.thread(id), server.admin];
  const ask = (name: string, input: object) => () => completed(thread.send(rig.outside.message(call(name, input))));
  const work: Record<string, () => Promise<unknown>> = {
    Open: () => thread.refresh(),
    "A turn that calls an HTTP tool": ask("echo", {}),
    "A turn that calls `subagent_status`": ask("subagent_status", {}),
    "A turn that calls `subagent_wait`": ask("subagent_wait", {}),
    Regenerate: () => completed(thread.regenerate()),
    "Admin: a page of children": () => threads.list({ parentThreadId: id, includeHidden: true }),
    "Admin: the tree": () => threads.tree(id),
    "Admin: export": () => Array.fromAsync(threads.export(id)),
  };
  const times: Record<string, number> = {};
  for (const [name, each] of Object.entries(work)) times[name] = (await server.time(ROUNDS, each))["Median ms"];
  await checkCalls(thread);
  for (const command of ["tree", "export"]) {
    times[`\`subthread audit ${command}\``] = await timeCommand(rig, [
      "audit",
      command,
      id,
      "--database",
      server.database.url,
    ]);
  }
  return { ...times, Delete: (await server.time(1, () => thread.delete()))["Median ms"] };
}

export const history: Topic = async (rig) => {
  await using server = await rig.serve();
  await grow(rig, server, "short", MARKS.slice(0, 1));
  const turns = await grow(rig, server, "long", MARKS);
  const [short, long] = [await use(rig, server, "short"), await use(rig, server, "long")];
  return {
    "Turns of one delegating thread": turns,
    "On that thread, in median ms": Object.keys(short).map((name) => ({
      "": name,
      "After 10 turns": short[name],
      "After 1,000": long[name],
    })),
  };
};
