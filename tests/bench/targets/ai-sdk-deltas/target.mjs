import { nodeServer } from "../../lib/serve.mjs";
import { sendMessage } from "../ai-sdk/chat.mjs";

export const server = nodeServer(import.meta.url);

export function runTurn(turn) {
  return sendMessage(turn, ({ type, id, data }) => {
    if (type === "data-child") turn.tally.child(id, data);
  });
}
