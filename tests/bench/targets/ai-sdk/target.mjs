import { nodeServer } from "../../lib/serve.mjs";
import { sendMessage } from "./chat.mjs";

export const server = nodeServer(import.meta.url);

export function runTurn(turn) {
  const seen = new Map();
  return sendMessage(turn, ({ type, toolCallId, output }) => {
    if (type !== "tool-output-available") return;
    // Each event repeats the child's whole text so far.
    const text = output.parts.findLast((part) => part.type === "text")?.text ?? "";
    turn.tally.child(toolCallId, text.slice(seen.get(toolCallId) ?? 0));
    seen.set(toolCallId, text.length);
  });
}
