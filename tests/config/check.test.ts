import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultModel, folderWith, serveConfig, subthread } from "../harness/command.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { ask, roster } from "./support.js";

const MODEL = defaultModel({ url: "http://127.0.0.1:8080/v1" });
const HTTP = '[agents.a]\n[tools.t]\nkind = "http"\ndescription = "d"\n';

async function check(toml: string | Uint8Array, files = {}, env = {}) {
  return subthread(["check"], { cwd: await folderWith({ "subthread.toml": toml, ...files }), env });
}

test.for<[string, string, string]>([
  [
    "an unknown key",
    '[agents.a]\ninstuctions = "x"',
    "2: agents.a.instuctions: This key is not known. Did you mean `instructions`?",
  ],
  ["an unknown section", "[agents.a]\n[limit]", "2: limit: This key is not known. Did you mean `limits`?"],
  ["an unknown key of a tool", `${HTTP}uri = "x"`, "5: tools.t.uri: This key is not known. Did you mean `url`?"],
  ["a missing key", HTTP, "2: tools.t: Add the missing key `url`."],
  ["a missing kind", "[agents.a]\n[tools.t]", "2: tools.t: This needs a `kind`. Add one of: subagent,"],
  [
    "an unknown kind",
    '[agents.a]\n[tools.t]\nkind = "HTTP"',
    '3: tools.t.kind: "HTTP" is not known. Did you mean `http`?',
  ],
  [
    "a quoted number",
    '[agents.a]\n[limits]\ndepth = "5"',
    "3: limits.depth: This must be a whole number, without quotes.",
  ],
  [
    "a number out of range",
    "[agents.a]\n[limits]\nconcurrent_children = 0",
    "3: limits.concurrent_children: This must be at least 1.",
  ],
  [
    "a time with no unit",
    '[agents.a]\n[limits]\nchild_deadline = "10"',
    "3: limits.child_deadline: This must be a time above zero with its unit",
  ],
  [
    "an unknown mode",
    '[agents.a]\npermission_mode = "readonly"',
    '2: agents.a.permission_mode: "readonly" is not known. Did you mean `read-only`?',
  ],
  ["bad TOML", '[agents.a]\ninstructions = "x', "2: This is not valid TOML"],
  [
    "an unknown child",
    `[agents.a]\ntools = ["subagent"]\n[agents.reseacher]${roster()}`,
    "7: tools.subagent.agents.researcher.agent: There is no [agents.researcher]. Did you mean `reseacher`?",
  ],
  [
    "an unknown tool",
    '[agents.a]\ntools = [\n  "refund",\n]',
    "3: agents.a.tools.0: There is no [tools.refund]. Add it.",
  ],
  [
    "an unknown model",
    '[agents.a]\nmodel = "gpt-5"',
    "2: agents.a.model: There is no [models.gpt-5]. Choose from: default.",
  ],
  [
    "a cycle",
    `[agents.a]\ntools = ["subagent"]\n[agents.researcher]\ntools = ["back"]\n[tools.back]\nkind = "subagent"\nagents.a.description = "d"${roster()}`,
    "7: tools.back.agents.a.agent: Delegation forms a cycle: a -> researcher -> a.",
  ],
  [
    "a child that has its own roster",
    `[agents.a]\ntools = ["subagent"]\n[agents.researcher]\ntools = ["subagent"]${roster()}`,
    "8: tools.subagent.agents.researcher.agent: Delegation forms a cycle: researcher -> researcher.",
  ],
  [
    "a missing variable",
    '[agents.a]\n[auth]\njwt_secret_env = "JWT_SECRET"',
    "3: auth.jwt_secret_env: The environment variable JWT_SECRET is not set. Export it",
  ],
  ["an empty [auth]", "[agents.a]\n[auth]", "2: auth: Nothing checks tokens."],
  [
    "keys with no audience",
    '[agents.a]\n[auth]\njwks_url = "https://id.example/keys"\nissuer = "i"',
    "2: auth: Tokens for other apps would pass.",
  ],
  [
    "keys over plain HTTP",
    '[agents.a]\n[auth]\njwks_url = "http://id.example/keys"\nissuer = "i"\naudience = "a"',
    "3: auth.jwks_url: Keys fetched over plain HTTP",
  ],
  [
    "an unsigned remote tool",
    `${HTTP}url = "https://app.example/tool"`,
    "5: tools.t.url: Calls that leave this machine must be signed. Add `secret_env`",
  ],
  ["a URL with no scheme", `${HTTP}url = "localhost:3000"`, "5: tools.t.url: This is not a URL."],
  [
    "a broken schema",
    '[agents.a]\noutput = { type = "objekt" }',
    "2: agents.a.output: Mend this: it is not a usable JSON Schema",
  ],
  [
    "fields in place of a schema",
    '[agents.a]\noutput = { risk = "string" }',
    "2: agents.a.output: As a JSON Schema, this accepts any value.",
  ],
  [
    "a misspelt required field",
    '[agents.a.output]\ntype = "array"\n[agents.a.output.items]\nrequired = ["lnie"]\nproperties.line = {}',
    '4: agents.a.output.items.required: "lnie" is not one of the `properties`. Did you mean `line`?',
  ],
  [
    "a misspelt keyword",
    '[agents.a.output]\ntype = "array"\nx-note = 1\nitems.anyOf = [{ type = "string", max_length = 5 }]',
    "4: agents.a.output.items.anyOf.0.max_length: This is not a JSON Schema keyword. Did you mean `maxLength`?",
  ],
  [
    "an approval that TOML gives to a schema",
    `${HTTP}url = "http://127.0.0.1"\n[tools.t.input]\ntype = "object"\napproval = true`,
    "8: tools.t.input.approval: This is not a JSON Schema keyword. If it is a key of the tool or agent, move it above",
  ],
  [
    "an approval that TOML gives to a schema's properties",
    `${HTTP}url = "http://127.0.0.1"\n[tools.t.input]\ntype = "object"\n[tools.t.input.properties]\napproval = true`,
    "9: tools.t.input.properties.approval: Write a schema",
  ],
  [
    "a mode that TOML gives to a model's fields",
    '[agents.a.extra]\nseed = 1\npermission_mode = "read-only"',
    "3: agents.a.extra.permission_mode: This would go to the model's provider.",
  ],
  [
    "a share as a percentage",
    '[agents.a]\n[traces]\nendpoint = "http://127.0.0.1:4318"\nsample = 10',
    "4: traces.sample: This must be at most 1.",
  ],
  ["an agent as a tool", '[agents.a]\ntools = ["b"]\n[agents.b]', '2: agents.a.tools.0: "b" is an agent, not a tool.'],
  [
    "a roster that no agent lists",
    `[agents.a]\n[agents.researcher]${roster()}`,
    "3: tools.subagent: No agent can call this.",
  ],
  [
    "a top-level key under a table",
    "[agents.a]\nallowed_origins = []",
    "2: agents.a.allowed_origins: This is a top-level key. Move it above the first table.",
  ],
  ["a missing instructions file", '[agents.a]\ninstructions_file = "a.md"', "2: agents.a.instructions_file: "],
  ["hooks with no URL", '[agents.a]\nhooks = ["before_tool_call"]', "2: agents.a.hooks: Nothing answers these hooks."],
  ["a wildcard origin", 'allowed_origins = ["*"]\n[agents.a]', "1: allowed_origins.0: This is not an origin."],
  [
    "a cost limit with no price",
    "[agents.a]\n[limits]\ntree_cost = 1",
    "4: models.default: A cost limit applies to this model.",
  ],
  ["a name with a space", '[agents."a b"]', "1: agents.a b: This name is not valid."],
  ["no root", "[agents.a]\nroot = false", "1: agents: No agent takes threads."],
])("%s is reported once, with its line", async ([, toml, problem]) => {
  const { code, stderr } = await check(`${toml}\n${MODEL}`);
  expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(`subthread.toml:${problem}`)]);
  expect(code).toBe(1);
});

test("a tool that no agent lists is no mistake while its children can run", async () => {
  const spare = '[tools.spare]\nkind = "workflow"\nagents.researcher.description = "d"\n';
  const toml = `[agents.a]\ntools = ["subagent"]\n[agents.researcher]${roster()}${spare}${MODEL}`;
  expect(await check(toml)).toMatchObject({ code: 0, stderr: "" });
});

test("every mistake is reported at once, in the file's order", async () => {
  const { stderr } = await check(
    `[auth]\njwt_secret_env = "A"\n[agents.a]\ntools = ["x"]\n${MODEL}fallback = "default"`,
  );
  expect(stderr.match(/^subthread.toml:\d+/gm)).toEqual([2, 4, 9].map((line) => `subthread.toml:${line}`));
});

test.for([
  ['instructions_file = "docs\\prompt.md"', "single quotes"],
  ["instructions = “Help.”", "curly quotes"],
  ['instructions\u00a0= "Help."', "invisible space"],
])("the malformed line %s is given its mend", async ([line, mend]) => {
  expect((await check(`[agents.a]\n${line}\n${MODEL}`)).stderr).toMatch(new RegExp(`^subthread.toml:2: .*${mend}`));
});

test.for(["sk-proj-123456", "AIzaSyMadeUpForThisTest123456"])(
  "%s in place of a variable's name is not echoed",
  async (key) => {
    const { stderr } = await check(`[agents.a]\n${MODEL}api_key_env = "${key}"`);
    expect(stderr).toContain("This must be the name of an environment variable");
    expect(stderr).not.toContain("123456");
  },
);

test.for([
  ['[auth]\njwt_secret_env = "SECRET"', "x".repeat(31), "x".repeat(32), "under 32 bytes"],
  [
    `${HTTP.slice(11)}url = "https://app.example"\nsecret_env = "SECRET"`,
    btoa("x".repeat(23)),
    btoa("x".repeat(24)),
    "24 bytes or more",
  ],
  ['api_key_env = "SECRET"', "“sk-1”", "sk-1", "curly quote"],
  ['headers_env.x-key = "SECRET"', "sk-\u200b1", "sk-1", 'The header "x-key"'],
])("unusable secret %# is refused, and not echoed", async ([keys, bad = "", good, words]) => {
  const toml = `[agents.a]\n${MODEL}${keys}`;
  const { code, stderr } = await check(toml, {}, { SECRET: bad });
  expect([code, stderr, stderr.includes(bad)]).toEqual([1, expect.stringContaining(words ?? ""), false]);
  expect((await check(toml, {}, { SECRET: good })).code).toBe(0);
});

test("values in .env are read as written, whatever other programs keep there", async () => {
  const model = await scriptedOpenAi();
  const toml = `[agents.support]\n${defaultModel(model)}headers_env = { a = "A", b = "B", c = "C", d = "D" }`;
  const dotenv = `NOTE=it's\nnot a setting\nA=ab$cd#e\nB="x$HOME" # note\nexport C=Bearer abc\nD=old\nD=a\\b\n`;
  await ask((await serveConfig(toml, { files: { ".env": dotenv } })).client(), "hi");
  expect(model.requests[0]?.headers).toMatchObject({ a: "ab$cd#e", b: "x$HOME", c: "Bearer abc", d: "a\\b" });
});

test.for([
  ['A=1\nKEY="sk-123456\n', "whose line 2 is not NAME=VALUE."],
  [Buffer.from("# café\nKEY=sk-123456\n", "latin1"), "which cannot be read: it is not Unicode text."],
] as const)("flaw %# of .env is named when a variable is missing", async ([dotenv, words]) => {
  const { stderr } = await check(`[agents.a]\n${MODEL}api_key_env = "KEY"`, { ".env": dotenv });
  expect([stderr, stderr.includes("123456")]).toEqual([expect.stringContaining(words), false]);
});

test("serve refuses what check does, and a missing file says how to get one", async () => {
  const cwd = await folderWith({ "bad.toml": "[agents.a]\nx = 1" });
  expect(await subthread(["serve", "-c", "bad.toml"], { cwd })).toEqual(
    await subthread(["check", "-c", "bad.toml"], { cwd }),
  );
  expect((await subthread(["check"], { cwd })).stderr).toContain("run `subthread init`");
});

test.for([
  ["UTF-8 with a mark", "utf8"],
  ["UTF-16", "utf16le"],
] as const)("files saved on Windows as %s read like clean ones", async ([, encoding]) => {
  const model = await scriptedOpenAi();
  const save = (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, encoding);
  const agents = '[agents.support]\ninstructions_file = "p/a.md"\n[agents.b]\ninstructions = """\nEins\nzwölf"""\n';
  const files = {
    "subthread.toml": save(`${agents}${defaultModel(model)}api_key_env = "KEY"\n`),
    "p/a.md": save("# Rôle\n\nHelp.\n"),
    ".env": save("KEY=from-the-file\nOTHER=1\n"),
  };
  const server = await serveConfig("", { files });
  await ask(server.client(), "hi");
  await (await server.client().agent("b").thread().send("hi")).wait();
  expect(model.requests.map(({ json, headers }) => [json.messages[0]?.content, headers.authorization])).toEqual([
    ["# Rôle\n\nHelp.", "Bearer from-the-file"],
    ["Eins\nzwölf", "Bearer from-the-file"],
  ]);
  const path = join(await folderWith({ "a.toml": save("[agents.a]\n\nx = 1\n") }), "a.toml");
  expect((await subthread(["check", "--config", path])).stderr).toContain("a.toml:3: agents.a.x");
});

test("the schema describes every key, and allows no null", async () => {
  const { stdout } = await subthread(["schema"]);
  const undescribed: string[] = [];
  JSON.parse(stdout, (key, value) => {
    const fields = key === "properties" ? Object.entries<{ description?: string }>(value) : [];
    undescribed.push(...fields.filter(([name, it]) => name !== "kind" && !it.description).map(([name]) => name));
    return value;
  });
  expect(undescribed).toEqual([]);
  expect(stdout).not.toMatch(/"null"|: null/);
});
