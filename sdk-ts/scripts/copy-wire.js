// The packed package must hold the wire types, and tsc emits only what lies under src.
import { copyFileSync } from "node:fs";

copyFileSync(new URL("../../bindings/wire.ts", import.meta.url), new URL("../src/wire.gen.ts", import.meta.url));
