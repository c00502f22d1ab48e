import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file: string) => JSON.parse(readFileSync(new URL(file, import.meta.url), "utf8"));

test("the root package, which a git URL installs, mirrors this one", () => {
  const [root, sdk] = [read("../../package.json"), read("../package.json")];
  const fromRoot = (paths: unknown = null) =>
    JSON.parse(JSON.stringify(paths).replace(/"(\.\/)?dist\b/g, '"$1sdk-ts/dist'));
  for (const field of ["exports", "bin"]) expect(root[field] ?? null, field).toEqual(fromRoot(sdk[field]));
  for (const field of ["name", "version", "dependencies", "peerDependencies", "peerDependenciesMeta", "sideEffects"]) {
    expect(root[field], field).toEqual(sdk[field]);
  }
});
