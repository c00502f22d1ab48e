// What each provider's format costs the server, against a scripted stream.
import { FORMATS, type Provider } from "../formats.ts";
import { call, type Step, tokens } from "../outside.ts";
import type { Rig, Row, Topic } from "../rig.ts";
import { checkCalls, completed, many, type Server } from "../server.ts";
import { image } from "./operations.ts";

const BURST = 20_000;
const [LIVE_STREAMS, LIVE_TOKENS] = [50, 100];

async function fill({ outside }: Rig, server: Server): Promise<void> {
  const text = tokens(100);
  for (let turn = 0; turn < 250; turn++) {
    await completed(server.thread("long").send(outside.message(call("echo", { text }), { say: text })));
  }
  await completed(server.thread("image").send({ text: "Look.", files: [image(1_000_000)] }));
}

async function measure(rig: Rig, provider: Provider): Promise<[Row, Row]> {
  const database = await rig.filled("providers", (server) => fill(rig, server));
  await using server = await rig.serve({ provider, database });
  const turn = (step: Step, id?: string) => completed(server.thread(id).send(rig.outside.message(step)));
  const cpu = async (rounds: number, work: (round: number) => Promise<unknown>) =>
    (await server.time(rounds, work))["CPU ms"];
  const hello = { say: "Hello." };
  const echo = async (bytes: number) => {
    const ms = await cpu(3, (round) => turn(call("echo", { text: "x".repeat(bytes) }), `echo-${bytes}-${round}`));
    await checkCalls(server.thread(`echo-${bytes}-0`));
    return ms;
  };
  if ((await turn({ say: tokens(BURST) })) !== tokens(BURST)) throw new Error(`${provider} lost text.`);

  const burst = await cpu(3, () => turn({ say: tokens(BURST) }));
  const live = await cpu(1, () =>
    many(LIVE_STREAMS, () => turn({ say: tokens(LIVE_TOKENS), paceMs: 10 }), LIVE_STREAMS),
  );
  return [
    {
      Provider: provider,
      "In one piece": (burst * 1000) / BURST,
      "One at a time": (live * 1000) / LIVE_STREAMS / LIVE_TOKENS,
    },
    {
      Provider: provider,
      "New thread": await cpu(30, () => turn(hello)),
      "250 turns, 500 KB": await cpu(9, () => turn(hello, "long")),
      "An earlier 1 MB image": await cpu(9, () => turn(hello, "image")),
      "Tool input, 10 KB": await echo(10_000),
      "Tool input, 100 KB": await echo(100_000),
    },
  ];
}

export const providers: Topic = async (rig) => {
  const rows = [];
  for (const provider of Object.keys(FORMATS) as Provider[]) rows.push(await measure(rig, provider));
  return {
    "CPU a token, in µs": rows.map(([token]) => token),
    "CPU a turn, in ms": rows.map(([, turn]) => turn),
  };
};
