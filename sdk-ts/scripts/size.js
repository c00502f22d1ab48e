// Bundles the built package as an app would, prints its gzipped size, and fails when that is over the budget.
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";

const BUDGET_BYTES = 12_000;

/**
 * The gzipped bytes of everything that some entries export, minified, with React left out.
 * @param {string[]} entries
 * @returns {Promise<number>}
 */
async function measure(entries) {
  const files = entries.map((entry) => JSON.stringify(fileURLToPath(import.meta.resolve(entry))));
  const result = await build({
    configFile: false,
    logLevel: "error",
    plugins: [
      {
        name: "entry",
        resolveId: (id) => (id === "entry" ? id : undefined),
        load: (id) => (id === "entry" ? files.map((file) => `export * from ${file};`).join("\n") : undefined),
      },
    ],
    build: { write: false, rolldownOptions: { input: "entry", external: /^react/, preserveEntrySignatures: "strict" } },
  });
  if (!("output" in result)) throw new Error("Vite gave no bundle.");
  return gzipSync(result.output[0].code).length;
}

console.log(`subthread                    ${await measure(["subthread"])} bytes gzipped`);
const total = await measure(["subthread", "subthread/react"]);
console.log(`subthread + subthread/react  ${total} bytes gzipped, of ${BUDGET_BYTES} allowed`);
process.exitCode = total < BUDGET_BYTES ? 0 : 1;
