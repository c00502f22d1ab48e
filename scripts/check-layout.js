// Holds the source against docs/architecture.md: the order in which modules may import, and the list of tables.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const PAGE = "docs/architecture.md";
/** @type {string[]} */
const problems = [];

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

/** @param {string} text @param {RegExp} pattern */
const captures = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1] ?? "");

/** @param {string} folder @param {RegExp} pattern */
const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => pattern.test(path));

/** The names in the first column of the page's table with this heading, in order. @param {string} heading */
function listed(heading) {
  const table = read(PAGE).split(`\n| ${heading} |`)[1]?.split("\n\n")[0] ?? "";
  return captures(table, /^\|([^|]+)\|/gm).flatMap((cell) => captures(cell, /`(\w+)`/g));
}

/** @param {string} what @param {string[]} documented @param {string[]} actual */
function compare(what, documented, actual) {
  for (const name of new Set([...documented, ...actual])) {
    if (!documented.includes(name)) problems.push(`${PAGE} lacks the ${what} ${name}.`);
    if (!actual.includes(name)) problems.push(`${PAGE} lists the ${what} ${name}, which does not exist.`);
  }
}

/** The folder that a path is in, if it is in one. @param {string} path */
const moduleOf = (path) => /^(\w+)\//.exec(path)?.[1];

/** @param {string} root @param {string[]} order @param {RegExp} pattern @param {(path: string) => string[]} imports */
function checkOrder(root, order, pattern, imports) {
  const files = filesIn(root, pattern);
  const modules = files.flatMap((path) => moduleOf(path) ?? []);
  compare(`${root} module`, order, modules);
  for (const path of files) {
    const place = order.indexOf(moduleOf(path) ?? "");
    for (const other of new Set(place < 0 ? [] : imports(path))) {
      if (order.indexOf(other) > place) problems.push(`${root}/${path} imports ${other}, which comes after it.`);
    }
  }
}

/** The first name of each path in a `use` tree, as `a` and `d` in `{a::{b, c}, d}`. @param {string} tree */
function heads(tree) {
  const flat = tree.replace(/::\{[^{}]*\}/g, "");
  return flat === tree ? captures(tree, /(?:^|[{,])\s*(\w+)/g) : heads(flat);
}

/** The module behind each name that the crate's root exports. */
function rootExports() {
  const exported = (/** @type {string} */ text) => captures(text, /^pub use \w+::(\S[^;]*);/gm);
  const owners = new Map();
  for (const [, module, tree = ""] of read("server/src/lib.rs").matchAll(/^pub use (\w+)::([^;]+);/gm)) {
    const index = tree === "*" ? read(`server/src/${module}/mod.rs`) : "";
    const names = [tree, ...exported(index), ...captures(index, /^pub (?:struct|enum|fn) (\w+)/gm)].join();
    for (const name of captures(names, /(\w+)/g)) owners.set(name, module);
  }
  return owners;
}

const owners = rootExports();
// Tests, the simulation among them, may import anything.
checkOrder("server/src", listed("Module"), /(?<!\/tests|\/simulation\/\w+)\.rs$/, (path) => {
  const code = read(`server/src/${path}`).replace(/\/\/.*|\n#\[cfg\(test\)\]\nmod tests \{[\s\S]*/g, "");
  const names = captures(code, /\bcrate::(\w+|\{[^;]*)/g).flatMap(heads);
  return names.map((name) => owners.get(name) ?? name);
});

checkOrder("sdk-ts/src", listed("SDK module"), /\.tsx?$/, (path) =>
  captures(read(`sdk-ts/src/${path}`), /from "(\.[^"]+)"/g).flatMap(
    (target) => moduleOf(posix.join(posix.dirname(path), target)) ?? [],
  ),
);

const MIGRATIONS = "server/src/store/migrations";
const schema = filesIn(MIGRATIONS, /\.sql$/).map((name) => read(`${MIGRATIONS}/${name}`));
compare("table", listed("Table"), captures(schema.join("\n"), /^CREATE (?:\w+ )?TABLE (\w+)/gm));

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
