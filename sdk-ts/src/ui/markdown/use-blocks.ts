"use client";

import type { Token } from "marked";
import { useEffect, useReducer, useRef } from "react";
import { nothingSettled, parse, parseGrowing, type Settled } from "./blocks.js";

/** More unsettled text than this, such as one huge paragraph, is too much to parse and lay out in every frame. */
const LONG = 4000;
/** It then waits in proportion to its length, so that its cost for each second stays the same as it grows. */
const CHARACTERS_A_MILLISECOND = 200;

type Parsed = { text: string; blocks: Token[]; settled: Settled; restsUntil: number };

/** The blocks of a text, which may still be growing. */
export function useBlocks(text: string, streaming = false): Token[] {
  // A cache: the text ends up the same whatever it holds, so a render that React discards does no harm.
  const last = useRef<Parsed>(undefined);
  const [, renderAgain] = useReducer((count: number) => count + 1, 0);
  const held = last.current;
  const rest = streaming && held?.restsUntil && text.startsWith(held.text) ? held.restsUntil - performance.now() : 0;
  useEffect(() => {
    if (rest <= 0) return;
    const timer = setTimeout(renderAgain, rest);
    return () => clearTimeout(timer);
  });
  if (held && rest > 0) return held.blocks;
  last.current = streaming ? grow(text, held?.settled ?? nothingSettled) : undefined;
  return last.current?.blocks ?? parse(text);
}

function grow(text: string, previous: Settled): Parsed {
  const { blocks, settled } = parseGrowing(text, previous);
  const open = text.length - settled.source.length;
  return { text, blocks, settled, restsUntil: open > LONG ? performance.now() + open / CHARACTERS_A_MILLISECOND : 0 };
}
