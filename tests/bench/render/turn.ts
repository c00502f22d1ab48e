// The turn that every target plays, and the transcript above it.

export const HISTORY_LENGTH = 1000;
export const TOKENS_A_SECOND = 50;
export const SECONDS = 10;
export const LAST_WORD = "Finished.";

/** How many children stream at once. With none, the agent itself streams one answer. */
export type Turn = { cards: number };

const paragraph = (about: string): string =>
  `The records for **${about}** show two captures, made three seconds apart after a \`gateway_timeout\`. ` +
  "The second was never matched to a shipment, so it can be refunded in full under the " +
  "[refund policy](https://example.com/refunds), and the customer should see it within five working days.\n\n";

const list = "- The first capture *settled* overnight\n- The second is still pending\n- No dispute is open\n\n";

export const history = Array.from({ length: HISTORY_LENGTH }, (_, index) => ({
  id: `old-${index}`,
  role: index % 2 === 0 ? ("user" as const) : ("assistant" as const),
  parts: [
    {
      type: "text" as const,
      text: index % 2 === 0 ? `What happened to order ${index}?` : paragraph(`order ${index - 1}`) + list,
    },
  ],
}));

/** One stream's Markdown, in tokens of four characters. */
export function tokensOf(stream: number): string[] {
  const sections = Array.from({ length: SECONDS }, (_, at) => `## Part ${at}\n\n${paragraph(`case ${stream}`)}${list}`);
  const tokens = sections.join("").match(/.{4}/gs) ?? [];
  return [...tokens.slice(0, TOKENS_A_SECOND * SECONDS - 1), `\n\n${LAST_WORD}`];
}

/** The data of a child's card. */
export function cardOf(stream: number) {
  const id = `child-${stream}`;
  const names = { agent: "analyst", agentId: "analyst", title: `Case ${stream}` };
  return { ...names, threadId: id, runId: id, toolCallId: id, status: "running" as const, startedAt: Date.now() };
}
