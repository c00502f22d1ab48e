import { Webhook } from "standardwebhooks";
import { expect, test, vi } from "vitest";
import { createHandler, type Secret } from "../src/server/index.js";

const [SECRET, OTHER] = [`whsec_${btoa("the secret")}`, `whsec_${btoa("another")}`];
const CALL = JSON.stringify({ type: "tool", tool: "refund", input: {} });

function signed(body: string, { secret = SECRET, age = 0 } = {}) {
  const time = new Date(Date.now() - age);
  return {
    "webhook-id": "id",
    "webhook-timestamp": `${Math.floor(time.getTime() / 1000)}`,
    "webhook-signature": new Webhook(secret).sign("id", time, body),
  };
}
const inherited = JSON.stringify({ type: "tool", tool: "constructor", input: {} });

test.for<[string, Secret, Record<string, string>, string, number]>([
  ["a signed call", SECRET, signed(CALL), CALL, 200],
  ["an unsigned call", SECRET, {}, CALL, 401],
  ["another secret's call", SECRET, signed(CALL, { secret: OTHER }), CALL, 401],
  ["a changed body", SECRET, signed(CALL), `${CALL} `, 401],
  ["an old call", SECRET, signed(CALL, { age: 600_000 }), CALL, 401],
  ["a huge body", SECRET, {}, " ".repeat(17 << 20), 413],
  ["a name that only a prototype has", SECRET, signed(inherited), inherited, 500],
  ["any call while the secret is unset", undefined, {}, CALL, 500],
  ["any call while the secret is empty", "", {}, CALL, 500],
  ["an unsigned call, when that is allowed", false, {}, CALL, 200],
  ["a page's call, when unsigned ones are allowed", false, { origin: "https://other.example" }, CALL, 401],
  ["a signed call that nothing verifies", false, signed(CALL), CALL, 401],
])("the status of %s", async ([, secret, headers, body, status]) => {
  const [refund, onError] = [vi.fn(), vi.fn()];
  const handler = createHandler({ secret, onError, tools: { refund } });
  const response = await handler(new Request("http://localhost", { method: "POST", headers, body }));
  expect(response.status).toBe(status);
  expect([refund.mock.calls.length, onError.mock.calls.length]).toEqual([
    Number(status === 200),
    Number(status === 500),
  ]);
});

const post = (handler: (request: Request) => Promise<Response>) =>
  handler(new Request("http://localhost", { method: "POST", body: CALL }));

test("tools may be a bundled module, whose exports are getters", async () => {
  const tools = {
    get refund() {
      return () => "done";
    },
  };
  expect(await (await post(createHandler({ secret: false, tools }))).json()).toBe("done");
});

test("a ToolError from another copy of the package is still told to the model", async () => {
  vi.resetModules();
  const { ToolError } = await import("../src/server/index.js");
  const refund = () => Promise.reject(new ToolError("No such order."));
  const response = await post(createHandler({ secret: false, tools: { refund } }));
  expect([response.status, await response.json()]).toEqual([422, { error: { message: "No such order." } }]);
});
