// A list, a table or a code block can be as long as a whole answer, so it settles an item, a row or a line at a time.
import type { MarkedToken, Token } from "marked";

/** The settled start of a block, and the lines to put before the rest so that it parses as the same block. */
export type Begun = { token: Token; opening: string };

/** Cuts a block before its last item, row or line. `source` starts with the block, and `rest` is what is left of it. */
export function cut(block: Token, source: string): (Begun & { rest: string }) | undefined {
  const token = block as MarkedToken;
  const byLines = (head: number, settled: number, start: MarkedToken) => {
    if (settled < 1) return undefined;
    const lines = source.split(/(?<=\n)/);
    return { token: start, opening: lines.slice(0, head).join(""), rest: lines.slice(head + settled).join("") };
  };
  if (token.type === "table") return byLines(2, token.rows.length - 1, { ...token, rows: token.rows.slice(0, -1) });
  if (token.type === "code" && token.codeBlockStyle !== "indented") {
    const lines = token.text.split("\n").slice(0, -1);
    return byLines(1, lines.length, { ...token, text: lines.join("\n") });
  }
  if (token.type !== "list") return undefined;
  const items = token.items.slice(0, -1);
  const raw = items.map((item) => item.raw).join("");
  if (!raw || !source.startsWith(raw)) return undefined;
  return { token: { ...token, items }, opening: "", rest: source.slice(raw.length) };
}

/** The blocks that were parsed from a cut's rest, with the first made whole again. */
export function resume(begun: Begun | undefined, blocks: Token[]): Token[] {
  if (!begun) return blocks;
  const [start, next] = [begun.token, blocks[0]] as [MarkedToken, MarkedToken | undefined];
  if (start.type === "table" && next?.type === "table") {
    return blocks.with(0, { ...start, rows: [...start.rows, ...next.rows] });
  }
  if (start.type === "code" && next?.type === "code") {
    return blocks.with(0, { ...start, text: `${start.text}\n${next.text}` });
  }
  if (start.type === "list" && next?.type === "list") {
    return blocks.with(0, { ...start, items: [...start.items, ...next.items] });
  }
  return [start, ...blocks];
}
