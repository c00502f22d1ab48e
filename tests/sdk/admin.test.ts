import { createId } from "subthread";
import { type Admin, all, createAdmin } from "subthread/admin";
import { expect, test } from "vitest";
import { call, delegate, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { connect, watch } from "../harness/session.js";

const server = serverForSuite();

/** A tenant whose one tree waits for approval of a child's refund. */
async function waitingTenant(tenant = createId()) {
  const { thread } = connect(server, { token: `${tenant}:ada`, threadId: "a/b ?é" });
  await thread.send(script(delegate("helper", script(call("refund", { amount: 5 })))));
  const seen = watch(thread);
  const action = await seen.until(({ childActions }) => childActions[0]);
  const as = (user: string, scope?: string) => createAdmin({ url: server.url, token: `${tenant}:${user}`, scope });
  return { tenant, id: thread.threadId, seen, action, as };
}

async function collect<T>(items: AsyncIterable<T>) {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

test("an admin finds a hidden child, answers it and exports the decision", async () => {
  const { id, seen, action, as } = await waitingTenant();
  const admin = as("admin");
  const children = await admin.threads.list({ parentThreadId: id, includeHidden: true, status: "waiting", limit: 1 });
  expect(children.items).toEqual([await admin.threads.get(action.threadId)]);
  expect((await admin.actions()).items).toEqual([action]);

  await admin.answer(action.actionId, { decision: "deny", reason: "Too much" });
  await seen.until(({ runs }) => runs[0]?.status === "completed");
  const tree = await admin.threads.tree(action.threadId);
  expect(tree.runs.map(({ agent }) => agent)).toEqual(["support", "helper"]);
  expect(await collect(all((page) => admin.runs({ ...page, limit: 1 })))).toEqual(tree.runs.toReversed());
  expect((await admin.usage({ by: "user" })).groups).toEqual([{ key: "ada", runs: 2, usage: tree.usage }]);

  const lines = await collect(admin.threads.export(id));
  const events = lines.flatMap((line) => (line.type === "event" ? [line.event] : []));
  expect(events).toEqual((await admin.threads.events(id)).items);
  expect(events).toContainEqual(expect.objectContaining({ kind: "denied", user: "admin", reason: "Too much" }));
  const childs = lines.flatMap((it) => (it.type === "message" && it.threadId === action.threadId ? [it.message] : []));
  expect(childs).toEqual((await admin.threads.messages(action.threadId)).items);
});

test("every route refuses a user, another scope, and a change by an auditor", async () => {
  const { tenant, id, action, as } = await waitingTenant();
  const reads = (admin: Admin) => [
    ...[admin.threads.list, admin.runs, admin.usage, admin.actions, admin.deliveries].map((read) => read()),
    ...(["get", "tree", "messages", "events"] as const).map((read) => admin.threads[read](id)),
    collect(admin.threads.export(id)),
  ];
  const changes = (admin: Admin) => [
    admin.answer(action.actionId, { decision: "approve" }),
    admin.threads.stop(id),
    admin.threads.delete(id),
    admin.retryDelivery("any"),
    admin.erase(tenant),
  ];
  const outcomes = async (calls: Promise<unknown>[]) => [
    ...new Set((await Promise.allSettled(calls)).map((it) => (it.status === "rejected" ? it.reason.code : "ok"))),
  ];
  const everything = (admin: Admin) => outcomes([...reads(admin), ...changes(admin)]);

  expect(await everything(createAdmin({ url: server.url }))).toEqual(["unauthorized"]);
  expect(await everything(as("ada"))).toEqual(["forbidden"]);
  expect(await outcomes([as("ada").session(), as("ada").scopes()])).toEqual(["forbidden"]);
  expect(await everything(createAdmin({ url: server.url, token: "rival:admin", scope: tenant }))).toEqual([
    "forbidden",
  ]);
  expect(await outcomes(changes(as("auditor")))).toEqual(["forbidden"]);
  expect(await outcomes(reads(as("auditor")))).toEqual(["ok"]);
  expect((await as("admin").actions()).items).toEqual([action]);
});

test("a grant reaches its scopes, and only a grant of all names the others", async () => {
  const { tenant, as } = await waitingTenant();
  const partner = await waitingTenant(`${tenant}-partner`);
  expect((await as("partner", partner.tenant).actions()).items).toEqual([partner.action]);
  expect((await as("partner").scopes()).items).toEqual([tenant, partner.tenant]);
  expect((await as("admin").scopes()).items).toEqual([tenant]);

  const operator = createAdmin({ url: server.url, token: "hq:operator" });
  expect(await collect(all(operator.scopes))).toEqual(expect.arrayContaining([tenant, partner.tenant]));
  expect(await operator.erase(tenant)).toEqual({ trees: 1 });
  expect(await collect(all(operator.scopes))).not.toContain(tenant);
  await expect(as("admin").threads.events(partner.id)).rejects.toMatchObject({ code: "thread_not_found" });
  expect((await partner.as("admin").threads.stop(partner.id)).cancelled).toHaveLength(2);
});

test("a bad query names its field, and an export that is cut short throws", async () => {
  const { id, tenant, as } = await waitingTenant();
  await expect(as("admin").threads.list({ status: "busy" as never })).rejects.toThrow(/status/);
  await expect(as("admin").threads.events(id, { cursor: "x" })).rejects.toThrow(/cursor/);
  await expect(as("admin").runs({ limit: 0 })).rejects.toThrow(/limit/);

  const cut = async (url: string, init: RequestInit) =>
    new Response((await (await fetch(url, init)).text()).slice(0, -20));
  const admin = createAdmin({ url: server.url, token: `${tenant}:admin`, fetch: cut });
  await expect(collect(admin.threads.export(id))).rejects.toMatchObject({ code: "connection_failed" });
});
