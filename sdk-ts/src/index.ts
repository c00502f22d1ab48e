export type * from "./wire.gen.js";
