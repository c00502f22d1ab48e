import { expect, test, vi } from "vitest";
import type { SubthreadMessage } from "../src/index.js";
import { indexMessages } from "../src/store/messages.js";
import { createStore } from "../src/store/store.js";

const message = (id: string) => ({ id }) as SubthreadMessage;

test("a message's listener hears of its edit, removal and arrival, and not of another's edit", () => {
  const [a, b] = [message("a"), message("b")];
  const stop = vi.fn();
  const [store, set] = createStore({ messages: [a, b] }, () => stop);
  const { getMessage, subscribeToMessage } = indexMessages(store);
  const heard: string[] = [];
  const ends = ["a", "b", "c"].map((id) => subscribeToMessage(id, () => heard.push(`${id} ${getMessage(id)?.id}`)));

  set({ messages: [a, message("b")] });
  set({ messages: [a] });
  set({ messages: [a, message("c")] });
  expect(heard).toEqual(["b b", "b undefined", "c c"]);
  set({ messages: [b, a] });
  expect([getMessage("a"), getMessage("b"), getMessage("c")]).toEqual([a, b, undefined]);

  for (const end of ends) end();
  expect(stop).toHaveBeenCalledOnce();
});
