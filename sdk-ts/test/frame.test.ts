import { afterEach, expect, test, vi } from "vitest";
import { oncePerFrame } from "../src/store/frame.js";

afterEach(() => vi.unstubAllGlobals());

test("a frame's first callback runs every task, and one asked for during it waits for the next", () => {
  const frames: (() => void)[] = [];
  vi.stubGlobal("requestAnimationFrame", (callback: () => void) => frames.push(callback));
  const ran: string[] = [];
  const first = oncePerFrame(() => ran.push("first"));
  const second = oncePerFrame(() => {
    ran.push("second");
    first();
  });
  for (const ask of [first, second, first]) ask();
  frames[0]?.();
  expect(ran).toEqual(["first", "second"]);
  frames.at(-1)?.();
  expect(ran).toEqual(["first", "second", "first"]);
});
