// Decides the model's reply from the request alone.
import { createHash } from "node:crypto";
import { CHILD_TOKENS, CHILDREN, PARENT_TOKENS } from "./scenario.mjs";

const numbered = (prefix, count) => Array.from({ length: count }, (_, i) => prefix + i);
const CHILD_WORDS = numbered("c", CHILD_TOKENS);
const PARENT_WORDS = numbered("p", PARENT_TOKENS);

const contentOf = ({ content }) => (typeof content === "string" ? content : JSON.stringify(content ?? ""));

/** `subagent` has a fixed shape; any other tool gets the task in each of its required strings. */
function argumentsFor({ name, parameters }, task) {
  if (name === "subagent") return { agent: "researcher", task };
  const valueFor = (schema) => schema.enum?.[0] ?? (schema.type === "string" ? task : null);
  return Object.fromEntries((parameters.required ?? []).map((key) => [key, valueFor(parameters.properties[key])]));
}

function delegate(tools = [], hash) {
  const tool = (tools.find((offered) => offered.function.name === "subagent") ?? tools[0])?.function;
  if (!tool) throw new Error("the parent was offered no tool");
  return Array.from({ length: CHILDREN }, (_, i) => ({
    id: `call_${hash}_${i}`,
    type: "function",
    function: { name: tool.name, arguments: JSON.stringify(argumentsFor(tool, `Research topic ${i} of ${hash}`)) },
  }));
}

function decide({ messages, tools }, hash) {
  const system = messages
    .filter(({ role }) => role === "system" || role === "developer")
    .map(contentOf)
    .join("\n");
  if (system.includes("ROLE:child")) return { kind: "child", words: CHILD_WORDS };
  if (!system.includes("ROLE:parent")) throw new Error("the system prompt names no role");
  if (messages.at(-1).role === "user") return { kind: "delegate", words: [], toolCalls: delegate(tools, hash) };

  const isFinding = (message) => message.role === "tool" && contentOf(message).includes(CHILD_WORDS.at(-1));
  const findings = messages.slice(-CHILDREN).filter(isFinding);
  if (findings.length !== CHILDREN) throw new Error(`expected ${CHILDREN} tool results holding the children's text`);
  return { kind: "answer", words: PARENT_WORDS };
}

export function replyTo(request, raw) {
  // Ids come from the request: reproducible, yet distinct, since some frameworks merge messages that share one.
  const hash = createHash("sha1").update(raw).digest("hex").slice(0, 16);
  const reply = decide(request, hash);
  const input = Math.ceil(raw.length / 4);
  const output = reply.words.length || 20 * CHILDREN;
  return {
    ...reply,
    id: `chatcmpl-${hash}`,
    finishReason: reply.toolCalls ? "tool_calls" : "stop",
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  };
}
