// biome-ignore-all lint/suspicious/noArrayIndexKey: text only grows, so a token's place is its identity
"use client";

import type { MarkedToken, Token, Tokens } from "marked";
import { parseEntities } from "parse-entities";
import { Fragment, memo, type ReactNode, useRef } from "react";
import { isWeb, locate } from "../url.js";
import { CopyButton, Scrollable } from "../views/controls.js";
import { Grouped } from "../views/grouped.js";
import { GatedImage } from "../views/media.js";
import { useBlocks } from "./use-blocks.js";

/** Anything deeper shows as its source. A browser can crash on a very deep page. */
const MAX_DEPTH = 32;
/** Code is drawn in pieces of some lines, since a browser lays out the whole of a text that grows. */
const CODE_PIECE = /(?=[\s\S])(?:[^\n]*\n?){1,32}/g;

/** The props of `Markdown`. */
export type MarkdownProps = {
  text: string;
  /** More text will come, so unfinished markup is closed or held back. */
  streaming?: boolean;
};

/** Draws a model's text. HTML stays text, a link cannot be a script, and an image loads only after a click. */
export const Markdown: (props: MarkdownProps) => ReactNode = memo(function Markdown(props: MarkdownProps): ReactNode {
  const place = useRef<HTMLDivElement>(null);
  const blocks = useBlocks(props.text, props.streaming === true, place);
  return (
    <div ref={place} className="st st-markdown" dir="auto">
      {drawBlocks(blocks, 0)}
    </div>
  );
});

/** Draws again only those of the tokens that changed. */
function drawBlocks(tokens: Token[], depth: number): ReactNode {
  const drawGroup = (group: Token[]): ReactNode =>
    group.map((token, index) => <Block key={index} token={token} depth={depth} />);
  return <Grouped items={tokens} draw={drawGroup} />;
}

const Block = memo(function Block({ token, depth }: { token: Token; depth: number }): ReactNode {
  return draw(token as MarkedToken, depth);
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
      const items = drawBlocks(token.items, depth + 1);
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
        <pre dir="ltr">
          {text.match(CODE_PIECE)?.map((lines, index) => (
            <span key={index}>{lines}</span>
          ))}
        </pre>
      </Scrollable>
    </div>
  );
}

function drawTable({ header, rows }: Tokens.Table, depth: number): ReactNode {
  const drawBody = (group: Tokens.TableCell[][]): ReactNode => (
    <tbody>
      {group.map((cells, index) => (
        <Row key={index} cells={cells} depth={depth} />
      ))}
    </tbody>
  );
  return (
    <Scrollable>
      <table>
        <thead>
          <Row cells={header} depth={depth} />
        </thead>
        <Grouped items={rows} draw={drawBody} />
      </table>
    </Scrollable>
  );
}

const Row = memo(function Row({ cells, depth }: { cells: Tokens.TableCell[]; depth: number }): ReactNode {
  return (
    <tr>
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
});
