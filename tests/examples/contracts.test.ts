import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exampleForSuite } from "./example.js";

describe.for(["minimal", "research-team", "support-desk"])("%s", (name) => {
  const example = exampleForSuite(name);

  test("its committed contract is the one that its server writes", async () => {
    const fresh = await readFile(join(example.folder, "web/app.gen.ts"), "utf8");
    await expect(fresh, "Run `npm run generate`").toMatchFileSnapshot(`../../examples/${name}/web/app.gen.ts`);
  });
});
