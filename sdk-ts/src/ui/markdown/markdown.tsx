// biome-ignore-all lint/suspicious/noArrayIndexKey: text only grows, so a token's place is its identity
"use client";

import type { MarkedToken, Token, Tokens } from "marked";
import { parseEntities } from "parse-entities";
import { Fragment, memo, type ReactNode, useRef } from "react";
import { isWeb, locate } from "../url.js";
import { CopyButton, Scrollable } from "../views/controls.js";
import { GatedImage } from "../views/media.js";
import { nothingSettled, parse, parseGrowing } from "./blocks.js";

/** Anything deeper shows as its source. A browser can crash on a very deep page. */
const MAX_DEPTH = 32;

export type MarkdownProps = {
  text: string;
  /** More text will come, so unfinished markup is closed or held back. */
  streaming?: boolean;
};

/** Draws a model's text. HTML stays text, a link cannot be a script, and an image loads only after a click. */
export const Markdown: (props: MarkdownProps) => ReactNode = memo(function Markdown(props: MarkdownProps): ReactNode {
  // A cache: the result is the same whatever it holds, so a render that React discards does no harm.
  const settled = useRef(nothingSettled);
  const grown = props.streaming ? parseGrowing(props.text, settled.current) : undefined;
  settled.current = grown?.settled ?? nothingSettled;
  return (
    <div className="st st-markdown" dir="auto">
      {(grown?.blocks ?? parse(props.text)).map((token, index) => (
        <Block key={index} token={token} />
      ))}
    </div>
  );
});

const Block = memo(function Block({ token }: { token: Token }): ReactNode {
  return draw(token as MarkedToken, 0);
});

function drawAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{draw(token as MarkedToken, depth + 1)}</Fragment>);
}

function draw(token: MarkedToken, depth: number): ReactNode {
  if (depth > MAX_DEPTH) return token.raw;
  const inner = "tokens" in token && token.tokens && drawAll(token.tokens, depth);
  switch (token.type) {
    case "text":
      return inner || decode(token.text);
    case "escape":
      return token.text;
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p className="st-plain">{token.raw.trimEnd()}</p> : token.raw;
    case "paragraph":
      return <p>{inner}</p>;
    case "heading":
      // Models skip levels freely. One level keeps the page's outline sound, and the depth sets the size.
      return inner && token.text ? <h2 data-depth={token.depth}>{inner}</h2> : null;
    case "blockquote":
      return <blockquote>{inner}</blockquote>;
    case "strong":
      return <strong>{inner}</strong>;
    case "em":
      return <em>{inner}</em>;
    case "del":
      // One tilde more often means "about".
      return token.raw.startsWith("~~") ? <del>{inner}</del> : <>~{inner}~</>;
    case "codespan":
      return <code>{token.text}</code>;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label={token.checked ? "Done" : "To do"} />;
    case "list": {
      const items = drawAll(token.items, depth);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "list_item":
      return <li data-task={token.task || undefined}>{inner}</li>;
    case "link":
      return drawLink(decode(token.href), inner);
    case "image":
      return <GatedImage url={decode(token.href)} name={decode(token.text)} />;
    case "code":
      return drawCode(token);
    case "table":
      return drawTable(token, depth);
    default:
      return null;
  }
}

function decode(text: string): string {
  return text.includes("&") ? parseEntities(text, { nonTerminated: false }) : text;
}

function drawLink(href: string, label: ReactNode): ReactNode {
  if (!isWeb(href) && locate(href).protocol !== "mailto:") return label;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function drawCode({ text, lang }: Tokens.Code): ReactNode {
  return (
    <div className="st-code">
      <div className="st-code-bar">
        <span>{lang?.split(" ")[0]}</span>
        <CopyButton text={text} label="Copy code" />
      </div>
      <Scrollable>
        <pre dir="ltr">{text}</pre>
      </Scrollable>
    </div>
  );
}

function drawTable({ header, rows }: Tokens.Table, depth: number): ReactNode {
  const drawRow = (cells: Tokens.TableCell[], key?: number): ReactNode => (
    <tr key={key}>
      {cells.map((cell, index) => {
        const Cell = cell.header && cell.text ? "th" : "td";
        return (
          <Cell key={index} data-align={cell.align ?? undefined}>
            {drawAll(cell.tokens, depth)}
          </Cell>
        );
      })}
    </tr>
  );
  return (
    <Scrollable>
      <table>
        <thead>{drawRow(header)}</thead>
        <tbody>{rows.map(drawRow)}</tbody>
      </table>
    </Scrollable>
  );
}
