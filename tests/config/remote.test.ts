import { expect, test } from "vitest";
import { defaultModel, folderWith, subthread } from "../harness/command.js";
import { listen } from "../harness/http.js";
import { delegate, script } from "../harness/script.js";
import { roster, serveScripted } from "./support.js";

const team = (url: string, keys = "") => `
[agents.support]
tools = ["subagent"]
[agents.researcher.remote]
url = "${url}"
${keys}
${roster()}`;

test("a remote child is sent its token, the parent's conversation and its files", async () => {
  const remote = await listen<{ messages: { content: string }[] }>((_, response) => {
    response.end('data: {"type":"RUN_FINISHED","result":"Found."}\n\n');
  });
  const toml = `${team(remote.url, 'token_env = "TOKEN"')}files = true\nconversation = true`;
  const { ask } = await serveScripted(toml, { env: { TOKEN: "secret" } });
  const files = [new File(["a;b"], "table.csv")];
  const { thread } = await ask({ text: "Here is a table", files });
  const run = await (await thread.send(script(delegate("researcher", "Sum it")))).wait();

  expect(run.text).toContain('"text":"Found."');
  expect(remote.requests[0]?.headers.authorization).toBe("Bearer secret");
  expect(remote.requests[0]?.json.messages.map(({ content }) => content)).toEqual([
    expect.stringContaining("User: Here is a table"),
    'Sum it\n\n<attachment name="table.csv" type="text/plain">\na;b\n</attachment>',
  ]);
});

test("check refuses a budget that a remote child cannot keep", async () => {
  const url = "http://127.0.0.1/never-called";
  const cwd = await folderWith({
    "subthread.toml": `[limits]\ntree_tokens = 1000\n${team(url)}${defaultModel({ url })}`,
  });
  const { code, stderr } = await subthread(["check"], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining("cannot be held to a token or cost budget")]);
});
