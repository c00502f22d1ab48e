// The turns that every target plays, and the transcript above them.

export const TOKENS_A_SECOND = 50;
export const SECONDS = 10;
export const LAST_WORD = "Finished.";

export type Turn = {
  about: string;
  /** How many children stream at once. With none, the agent itself streams one answer. */
  cards: number;
  /** How many cards stand around each stream. */
  depth: number;
  /** The messages above. */
  history: number;
  /** Each answer among them also has a finished tool call. */
  calls?: boolean;
  /** What a stream says. Its tokens are as long as they must be for it to end in time. */
  text(stream: number): string;
};

const paragraph = (about: string): string =>
  `The records for **${about}** show two captures, made three seconds apart after a \`gateway_timeout\`. ` +
  "The second was never matched to a shipment, so it can be refunded in full under the " +
  "[refund policy](https://example.com/refunds), and the customer should see it within five working days.\n\n";

const list = "- The first capture *settled* overnight\n- The second is still pending\n- No dispute is open\n\n";
const tableHead = "| Order | State | Amount |\n| --- | --- | --: |\n";
const row = (at: number): string => `| ${at} | **Refunded** after a \`timeout\` | $${at % 97}.50 |\n`;
const statement = (at: number): string => `const order_${at} = await refund(${at}, { reason: "duplicate" });\n`;

const repeat = (count: number, piece: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => piece(at)).join("");
/** As many pieces as make this many characters. */
const fill = (length: number, piece: (at: number) => string): string => repeat(length / 20, piece).slice(0, length);
const fence = (code: string): string => `\`\`\`ts\n${code}\n\`\`\`\n\n`;
const section = (at: number, about: string): string => `## Part ${at}\n\n${paragraph(about)}${list}`;

const usual = {
  cards: 0,
  depth: 0,
  history: 1000,
  text: (stream: number) => fill(4 * TOKENS_A_SECOND * SECONDS, (at) => section(at, `case ${stream}`)),
};
const chapter = (at: number): string =>
  `${section(at, "the month")}${fence(repeat(20, statement))}${tableHead}${repeat(12, row)}\n`;

export const turns = {
  cards: { ...usual, about: "20 open cards", cards: 20, depth: 1 },
  answer: { ...usual, about: "One answer" },
  nested: { ...usual, about: "20 open cards, each three deep", cards: 20, depth: 3 },
  history: { ...usual, about: "One answer", history: 10_000, calls: true },
  report: { ...usual, about: "A 50 KB report with code and tables", text: () => repeat(22, chapter) },
  code: { ...usual, about: "A 50 KB code block", text: () => fence(fill(50_000, statement)) },
  table: { ...usual, about: "A 50 KB table", text: () => tableHead + fill(50_000, row) },
  list: { ...usual, about: "A 50 KB list", text: () => fill(50_000, (at) => `- ${paragraph(`order ${at}`).trim()}\n`) },
  paragraph: {
    ...usual,
    about: "A 50 KB paragraph",
    text: () => fill(50_000, (at) => `${paragraph(`order ${at}`).trim()} `),
  },
} satisfies Record<string, Turn>;

export function historyOf({ history, calls }: Turn) {
  const call = { type: "tool-lookUp", state: "output-available", input: { order: "1042" }, output: {} } as const;
  return Array.from({ length: history }, (_, index) => ({
    id: `old-${index}`,
    role: index % 2 === 0 ? ("user" as const) : ("assistant" as const),
    parts: [
      ...(calls && index % 2 === 1 ? [{ ...call, toolCallId: `call-${index}` }] : []),
      {
        type: "text" as const,
        text: index % 2 === 0 ? `What happened to order ${index}?` : paragraph(`order ${index - 1}`) + list,
      },
    ],
  }));
}

/** One stream's Markdown, as tokens. */
export function tokensOf(turn: Turn, stream: number): string[] {
  const text = turn.text(stream);
  const count = TOKENS_A_SECOND * SECONDS - 1;
  const cut = (at: number): number => Math.round((at * text.length) / count);
  return [...Array.from({ length: count }, (_, at) => text.slice(cut(at), cut(at + 1))), `\n\n${LAST_WORD}`];
}

/** The data of a child's card. */
export function cardOf(stream: number, level = 1) {
  const id = `child-${stream}-${level}`;
  const names = { agent: "analyst", agentId: "analyst", title: `Case ${stream}` };
  return { ...names, threadId: id, runId: id, toolCallId: id, status: "running" as const, startedAt: Date.now() };
}
