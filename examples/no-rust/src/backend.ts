import { createHandler, ToolError } from "subthread/server";
import type { Backend } from "./app.gen.js";

const orders = new Map([
  ["A-1001", { item: "Desk lamp", lastScan: "Left the depot this morning" }],
  ["A-1002", { item: "Kettle", lastScan: "Handed over at the door on Monday" }],
]);

export const handler = createHandler<Backend>({
  // On loopback calls may be unsigned. Anywhere else, give the tool a `secret_env` and pass its value here.
  secret: false,
  tools: {
    lookup_order({ order }) {
      const found = orders.get(order.toUpperCase());
      if (!found) throw new ToolError(`There is no order ${order}.`);
      return found;
    },
  },
});
