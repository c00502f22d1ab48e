import { createHmac } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { callsOf, roster, serveScripted, WEBHOOK_SECRET } from "../config/support.js";
import { createDatabase } from "../harness/database.js";
import { listen } from "../harness/http.js";
import { call, delegate, say, script, wait } from "../harness/script.js";

const TEAM = '[agents.support]\ntools = ["subagent"]\n[agents.researcher]\n';

async function newDatabase(): Promise<string> {
  const database = await createDatabase();
  onTestFinished(() => database.remove());
  return database.url;
}

const delivering = (url: string) => `${TEAM}${roster('background = true\ndeliver = ["ops"]')}
[channels.ops]
kind = "webhook"
url = "${url}"
secret_env = "SECRET"
`;
const env = { SECRET: WEBHOOK_SECRET };
const deliver = (task: string) => delegate("researcher", task, { runInBackground: true, deliver: "ops" });

test("a delivery that a kill cut off is sent again, signed, under the same id", async () => {
  const hook = await listen((): unknown => (hook.requests.length === 1 ? new Promise(() => {}) : {}));
  const { ask, server } = await serveScripted(delivering(hook.url), { env, database: await newDatabase() });
  await ask(script(deliver("Dig")));
  await expect.poll(() => hook.requests.length).toBe(1);
  await server.stop("SIGKILL");
  await server.again();
  await expect.poll(() => hook.requests.length).toBe(2);

  expect(new Set(hook.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  for (const { headers, body, json } of hook.requests) {
    const hmac = createHmac("sha256", Buffer.from(WEBHOOK_SECRET.slice("whsec_".length), "base64"));
    const signature = hmac.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`).digest("base64");
    expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
    expect(json).toMatchObject({ type: "subagent.completed", data: { text: "You said: Dig" } });
  }
});

test("the nodes of one database share its outbox, and none repeats an attempt", async () => {
  const failed = new Set<unknown>();
  const hook = await listen(({ headers }, response) => {
    if (!failed.has(headers["webhook-id"])) response.statusCode = 500;
    failed.add(headers["webhook-id"]);
  });
  const options = { env, database: await newDatabase() };
  const nodes = [await serveScripted(delivering(hook.url), options)];
  if (options.database.startsWith("postgres")) nodes.push(await serveScripted(delivering(hook.url), options));

  const tasks = Array.from({ length: 20 }, (_, nth) => deliver(`Task ${nth}`));
  await Promise.all(nodes.map(({ ask }) => ask(script(tasks))));
  await expect.poll(() => hook.requests.length).toBeGreaterThanOrEqual(nodes.length * 40);
  await Promise.all(nodes.map(({ server }) => server.stop()));
  expect([failed.size, hook.requests.length]).toEqual([nodes.length * 20, nodes.length * 40]);
});

test("a workflow that a kill cut off runs no finished child again", async () => {
  const toml = TEAM + roster().replace('kind = "subagent"', 'kind = "workflow"');
  const { model, server } = await serveScripted(toml, { database: await newDatabase() });
  const slow = JSON.stringify(script([wait("later"), say("Last")]));
  const code = `const first = await researcher("First"); return [first.text, (await researcher(${slow})).text]`;
  const thread = server.client().agent("support").thread();
  await thread.send(script(call("subagent", { code })));
  await expect.poll(() => model.requests.length).toBe(3);
  await server.stop("SIGKILL");
  await server.again();
  model.openGate("later");

  await expect
    .poll(async () => callsOf(await thread.refresh()))
    .toMatchObject([{ output: ["You said: First", "Last"] }]);
  expect(model.requests.filter(({ json }) => json.messages.at(-1)?.content === "First")).toHaveLength(1);
});
