export type { FakeCall } from "./fake-call.js";
export { createFakeClient, type FakeClient } from "./fake-client.js";
export type { FakeRequest } from "./fake-server.js";
export type { FakeThread } from "./fake-thread.js";
export { type DroppableSockets, droppableSockets } from "./sockets.js";
