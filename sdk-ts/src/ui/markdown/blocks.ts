// Cuts Markdown into blocks. While it streams, only what can still change is parsed again.
import { getDefaults, Lexer, type Token } from "marked";
import remend, { type RemendOptions } from "remend";
import { type Begun, cut, resume } from "./begun.js";

/** What no later text can change. */
export type Settled = {
  blocks: Token[];
  begun?: Begun;
  /** The text that they were made from. */
  source: string;
  /** Where the whole lines ended. No more can settle until another has come. */
  linesEnd: number;
};

export const nothingSettled: Settled = { blocks: [], source: "", linesEnd: 0 };

/** A last line that is only the start of some markup: a rule, item, heading, fence, table ruler or link definition. */
const UNDECIDED_LINE = /^(?:[\s#>*+=_`~|:-]*|\s*\d+[.)]?\s*|\s*[-*+] \[[ x]?\]?\s*|\[[^\]]+\]:.*)$/;
const MARKERS = "*_~`[]\\";
/** Only closes what is open. Each other repair is a pass over the text, and would be undone when the answer ends. */
const CLOSING: RemendOptions = {
  linkMode: "text-only",
  comparisonOperators: false,
  htmlTags: false,
  katex: false,
  setextHeadings: false,
  singleTilde: false,
};

/** The blocks of a whole text. */
export function parse(text: string): Token[] {
  return lex(text).filter(isBlock);
}

/** The blocks of a text that is still growing. Pass back `settled` with the next, longer text. */
export function parseGrowing(text: string, previous: Settled): { blocks: Token[]; settled: Settled } {
  const source = text.replace(/\r\n?/g, "\n");
  const settled = settle(source, source.startsWith(previous.source) ? previous : nothingSettled);
  const open = parseOpen(openText(source, settled));
  return { blocks: [...settled.blocks, ...resume(settled.begun, open)], settled };
}

function openText(source: string, settled: Settled): string {
  return (settled.begun?.opening ?? "") + source.slice(settled.source.length);
}

/** A block is settled once a whole line of the next has come. Half a line could still turn out to continue it. */
function settle(source: string, settled: Settled): Settled {
  const linesEnd = source.lastIndexOf("\n") + 1;
  if (linesEnd === settled.linesEnd) return settled;
  const lines = openText(source.slice(0, linesEnd), settled);
  const tokens = lex(lines);
  const last = tokens.findLastIndex(isBlock);
  const open = tokens.slice(last).reduce((raw, token) => raw + token.raw, "");
  if (last < 0 || !lines.endsWith(open)) return { ...settled, linesEnd };
  const start = cut(tokens[last] as Token, open);
  if (last === 0 && !start) return { ...settled, linesEnd };
  const blocks = resume(settled.begun, [...tokens.slice(0, last).filter(isBlock), ...(start ? [start.token] : [])]);
  const begun = start && { token: blocks.pop() as Token, opening: start.opening };
  const settledEnd = linesEnd - (start?.rest ?? open).length;
  return { blocks: [...settled.blocks, ...blocks], begun, source: source.slice(0, settledEnd), linesEnd };
}

/** Holds back markup whose meaning is not yet known, and closes what is open, so that none of it shows as text. */
function parseOpen(text: string): Token[] {
  const lineStart = text.lastIndexOf("\n") + 1;
  let end = UNDECIDED_LINE.test(text.slice(lineStart)) ? lineStart : text.length;
  if (end > lineStart) {
    while (end > lineStart && `${MARKERS} `.includes(text.charAt(end - 1))) end--;
    if (text.startsWith("![", end - 1)) end--;
  }
  const blocks = parse(remend(text.slice(0, end).trimEnd(), CLOSING));
  // A table is a paragraph until its second line is whole.
  const last = blocks.at(-1);
  const table = last?.type === "paragraph" ? last.raw.search(/(?:^|\n)\|.*$/) : -1;
  return last && table >= 0 ? [...blocks.slice(0, -1), ...parse(last.raw.slice(0, table))] : blocks;
}

function isBlock({ type }: Token): boolean {
  return type !== "space";
}

function lex(text: string): Token[] {
  try {
    // Fresh options, since an app that also uses marked may have changed the global ones.
    return Lexer.lex(text, { ...getDefaults(), breaks: true });
  } catch {
    // Nested so deeply that the stack ran out.
    return [{ type: "html", block: true, pre: false, raw: text, text }];
  }
}
