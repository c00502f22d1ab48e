import { isValidElement, version } from "react";
import { expect, test } from "vitest";
import { StatusIcon } from "../../sdk-ts/src/ui/index.js";

test("the SDK's own source gets React 18 here", () => {
  expect(version).toMatch(/^18\./);
  // The two versions mark their elements differently.
  expect(isValidElement(StatusIcon({ status: "running" }))).toBe(true);
});
