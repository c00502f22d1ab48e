import { isStoredFile } from "subthread";
import { expect, test } from "vitest";
import { serverForSuite } from "../harness/server.js";
import { connect } from "../harness/session.js";

const server = serverForSuite();
const png = new Uint8Array(3_000_000).map((_, at) => [0x89, 0x50, 0x4e, 0x47][at] ?? at % 251);

async function store(...files: File[]) {
  const session = connect(server, { threadId: "a/b ü" });
  await (await session.thread.send({ files })).wait();
  const state = await session.thread.refresh();
  return { ...session, state, parts: state.messages.flatMap(({ parts }) => parts.filter((it) => it.type === "file")) };
}

test("a file comes back whole, and only to its own scope", async () => {
  const { client, thread, state, parts } = await store(new File([png], "photo.png", { type: "image/png" }));
  const part = parts[0] ?? expect.unreachable();
  expect([isStoredFile(part), part.filename, JSON.stringify(state).length < 2000]).toEqual([true, "photo.png", true]);
  const blob = await client.file(part);
  expect([blob.type, Buffer.from(await blob.arrayBuffer()).equals(png)]).toEqual(["image/png", true]);

  await expect(connect(server).client.file(part)).rejects.toMatchObject({ code: "thread_not_found" });
  await expect(client.file({ ...part, url: "/v1/admin/threads" })).rejects.toMatchObject({ code: "invalid_request" });
  await thread.delete();
  await thread.send("Again");
  await expect(client.file(part)).rejects.toMatchObject({ code: "not_found" });
});

test("no file is served as something that a browser runs", async () => {
  const types = ["text/html", "image/svg+xml", "text/javascript", "image/png"];
  const { parts, token } = await store(...types.map((type) => new File(["<script>alert(1)</script>"], "x", { type })));
  expect(parts).toHaveLength(4);
  for (const { url } of parts) {
    const { headers } = await fetch(server.url + url, { headers: { authorization: `Bearer ${token}` } });
    expect(Object.fromEntries(headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "content-security-policy": "default-src 'none'; sandbox",
      "x-content-type-options": "nosniff",
    });
  }
});

test("files past the body's limit are refused by name", async () => {
  const sent = connect(server).thread.send({ text: "Look", files: [new Blob([png, png, png])] });
  await expect(sent).rejects.toMatchObject({ code: "payload_too_large" });
});

test("the first state of a thread that has had no send is empty", async () => {
  const { thread } = connect(server);
  expect(await thread.initialState()).toEqual({ messages: [], runs: [], pendingActions: [], childActions: [] });
  await (await thread.send("Hi")).wait();
  expect(await thread.initialState()).toEqual(await thread.refresh());
});
