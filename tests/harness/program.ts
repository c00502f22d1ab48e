import { join } from "node:path";
import { inject } from "vitest";

/** The path of one of the workspace's binaries, such as `subthread`. */
export function program(name: string): string {
  return join(inject("programFolder"), name);
}
