import { generateKeyPairSync, type KeyObject } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { listen } from "../harness/http.js";
import { inSeconds, signToken } from "../harness/jwt.js";
import { serveScripted } from "./support.js";

const SECRET = "a long secret that signs the tokens of these tests";

async function serveAuth(keys: string, env = {}) {
  const toml = `allowed_origins = ["https://App.example:443/"]\n[agents.support]\n[auth]\n${keys}`;
  const served = await serveScripted(toml, { env: { SECRET, ...env } });
  const list = (headers: Record<string, string>) =>
    fetch(`${served.server.url}/v1/agents/support/threads`, { headers });
  return {
    ...served,
    list,
    status: async (token: string) => (await list({ authorization: `Bearer ${token}` })).status,
  };
}
const withSecret = (keys = "", env = {}) => serveAuth(`jwt_secret_env = "SECRET"\n${keys}`, env);

test("only a live token of the secret, the issuer and the audience passes, and none is logged", async () => {
  const { status, list, server } = await withSecret('issuer = "us"\naudience = "app"', {
    RUST_LOG: "subthread=trace,tower_http=trace",
  });
  const good = { sub: "ada", iss: "us", aud: ["other", "app"] };
  const sign = (claims: object) => signToken({ ...good, ...claims }, SECRET);
  const refused = {
    expired: sign({ exp: inSeconds(-2) }),
    endless: sign({ exp: undefined }),
    early: sign({ nbf: inSeconds(600) }),
    otherIssuer: sign({ iss: "them" }),
    noIssuer: sign({ iss: undefined }),
    otherAudience: sign({ aud: "other" }),
    noAudience: sign({ aud: undefined }),
    otherSecret: signToken(good, "another"),
    unsigned: signToken(good, SECRET, { alg: "none" }).replace(/[^.]+$/, ""),
    garbage: "a.b.c",
  };
  for (const [name, token] of Object.entries(refused)) expect(await status(token), name).toBe(401);
  expect([(await list({})).status, await status(sign({})), await status(sign({ sub: undefined }))]).toEqual([
    401, 200, 403,
  ]);
  expect((await server.stop()).stderr).not.toMatch(/eyJ/);
});

test("each user has their own threads, unless a claim names a shared scope", async () => {
  const token = (sub: string, id: number) => signToken({ sub, org: { id }, aud: "any" }, SECRET);
  const [own, shared] = [await withSecret(), await withSecret('scope_claim = "org.id"')];
  const creators = async ({ server }: typeof own, token: string) =>
    (await server.client(token).agent("support").threads.list()).items.map(({ createdBy }) => createdBy);
  for (const { ask } of [own, shared]) await ask("hi", token("ada", 1));
  expect([await creators(own, token("ada", 1)), await creators(own, token("bo", 1))]).toEqual([["ada"], []]);
  expect([await creators(shared, token("bo", 1)), await creators(shared, token("ada", 2))]).toEqual([["ada"], []]);
});

test("only allowed origins may call", async () => {
  const { list } = await withSecret();
  const from = async (origin: string) =>
    (await list({ origin, authorization: `Bearer ${signToken({ sub: "a" }, SECRET)}` })).status;
  expect([await from("https://app.example"), await from("https://other.example")]).toEqual([200, 403]);
});

test("a socket ends when its token does", async () => {
  const { server } = await withSecret();
  const socket = new WebSocket(`${server.url}/v1/watch`);
  const frames: unknown[] = [];
  socket.on("message", (frame) => frames.push(JSON.parse(`${frame}`)));
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "hello", token: signToken({ sub: "ada", exp: inSeconds(4) }, SECRET) }));
  await once(socket, "close");
  expect(frames).toMatchObject([{ type: "ready" }, { type: "error", error: { code: "unauthorized" } }]);
});

const claims = { sub: "ada", iss: "us", aud: "app" };
const published = (key: KeyObject, kid: string) => ({ ...key.export({ format: "jwk" }), kid });
const withKeys = (url: string) => serveAuth(`jwks_url = "${url}"\nissuer = "us"\naudience = "app"`);

test("published keys are fetched once, again when they rotate, and not for every stranger", async () => {
  const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const [ec, ed] = [generateKeyPairSync("ec", { namedCurve: "P-256" }), generateKeyPairSync("ed25519")];
  const symmetric = { kty: "oct", kid: "oct", k: Buffer.from(SECRET).toString("base64url") };
  let keys: object[] = [{ kty: "future" }, published(rsa.publicKey, "rsa"), published(ed.publicKey, "ed")];
  const provider = await listen(() => ({ keys }));
  const { status } = await withKeys(provider.url);

  const old = signToken(claims, rsa.privateKey, { kid: "rsa" });
  const tokens = [old, old, signToken(claims, rsa.privateKey), signToken(claims, ed.privateKey, { kid: "ed" })];
  expect(await Promise.all(tokens.map(status))).toEqual([200, 200, 200, 200]);
  expect(await status(signToken({ ...claims, aud: "other" }, rsa.privateKey, { kid: "rsa" }))).toBe(401);
  expect(provider.requests).toHaveLength(1);

  keys = [published(ec.publicKey, "ec"), symmetric];
  expect(await status(signToken(claims, ec.privateKey, { kid: "ec" }))).toBe(200);
  const publicAsSecret = `${ec.publicKey.export({ format: "pem", type: "spki" })}`;
  const strangers = [old, signToken(claims, SECRET, { kid: "oct" }), signToken(claims, publicAsSecret, { kid: "ec" })];
  expect(await Promise.all(strangers.map(status))).toEqual([401, 401, 401]);
  expect(provider.requests).toHaveLength(2);
});

test("a provider that is down is a passing failure, not a refusal", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  let isUp = false;
  const provider = await listen((_, response) =>
    isUp ? { keys: [published(publicKey, "k")] } : response.writeHead(500).end(),
  );
  const { status } = await withKeys(provider.url);
  const token = signToken(claims, privateKey, { kid: "k" });
  expect(await status(token)).toBe(503);
  isUp = true;
  await expect.poll(() => status(token), { interval: 100 }).toBe(200);
});
