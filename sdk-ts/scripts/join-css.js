// Joins the components' styles, in the order of their names, into the one stylesheet that apps import.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const folder = new URL("../src/ui/css/", import.meta.url);
const sheets = readdirSync(folder)
  .sort()
  .map((name) => readFileSync(new URL(name, folder), "utf8"));
writeFileSync(new URL("../dist/ui.css", import.meta.url), sheets.join("\n"));
// Lets `import "subthread/ui.css"` pass a compiler that checks side-effect imports.
writeFileSync(new URL("../dist/ui.css.d.ts", import.meta.url), "export {};\n");
