"use client";

import type { Token } from "marked";
import { type RefObject, useEffect, useReducer, useRef } from "react";
import { isAway } from "../away.js";
import { nothingSettled, parse, parseGrowing, type Settled } from "./blocks.js";

/** More unsettled text than this, such as one huge paragraph, is too much to parse and lay out in every frame. */
const LONG = 4000;
/** It then waits in proportion to its length, so that its cost for each second stays the same as it grows. */
const CHARACTERS_A_MILLISECOND = 200;
/** How long text that is far out of view waits. */
const AWAY_MILLIS = 250;

type Parsed = { text: string; blocks: Token[]; settled: Settled; restsUntil: number };

/** The blocks of a text, which may still be growing. `place` is where they are drawn. */
export function useBlocks(text: string, streaming: boolean, place: RefObject<Element | null>): Token[] {
  // A cache: the text ends up the same whatever it holds, so a render that React discards does no harm.
  const last = useRef<Parsed>(undefined);
  const [wakings, wake] = useReducer((count: number) => count + 1, 0);
  const held = last.current;
  const isResting = streaming && held && held.restsUntil > performance.now() && text.startsWith(held.text);
  const wakeAt = isResting && text !== held.text ? held.restsUntil : undefined;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a timer can fire early, and must then be set again
  useEffect(() => {
    if (wakeAt === undefined) return;
    const timer = setTimeout(wake, wakeAt - performance.now());
    return () => clearTimeout(timer);
  }, [wakeAt, wakings]);
  if (isResting) return held.blocks;
  last.current = streaming ? grow(text, held?.settled ?? nothingSettled, isAway(place.current)) : undefined;
  return last.current?.blocks ?? parse(text);
}

function grow(text: string, previous: Settled, away: boolean): Parsed {
  const { blocks, settled } = parseGrowing(text, previous);
  const open = text.length - settled.source.length;
  const rest = Math.max(open > LONG ? open / CHARACTERS_A_MILLISECOND : 0, away ? AWAY_MILLIS : 0);
  return { text, blocks, settled, restsUntil: performance.now() + rest };
}
