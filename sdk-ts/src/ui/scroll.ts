"use client";

import { type Ref, useCallback, useEffect, useRef, useState } from "react";

/** So near the end counts as at the end. */
const SLACK_PIXELS = 24;
/** Less than this below the fold is only the footer and its margins. */
const FOOTER_PIXELS = 64;

type Following = { scroller: Ref<HTMLElement>; hasMoreBelow: boolean; follow(): void };

/** Keeps a scroller at its end as its one child grows, until the reader scrolls up or opens something. */
export function useStickToBottom(): Following {
  const scroller = useRef<HTMLElement>(null);
  const stick = useRef(() => {});
  const [hasMoreBelow, setHasMoreBelow] = useState(false);

  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    let following = true;
    let lastTop = element.scrollTop;
    const update = (): void => {
      const { scrollTop, scrollHeight, clientHeight } = element;
      const gap = scrollHeight - scrollTop - clientHeight;
      // Content that shrinks also lowers scrollTop, but leaves no gap.
      if (scrollTop < lastTop && gap > 1) following = false;
      else if (gap <= (scrollTop > lastTop ? SLACK_PIXELS : 1)) following = true;
      lastTop = scrollTop;
      setHasMoreBelow(!following && gap > FOOTER_PIXELS);
    };
    const toEnd = (): void => {
      element.scrollTop = element.scrollHeight;
      lastTop = element.scrollTop;
    };
    stick.current = () => {
      following = true;
      toEnd();
      update();
    };
    const observer = new ResizeObserver(() => {
      // The browser's own scroll anchoring moves scrollTop too, so only a scroll event may end the following.
      if (following) toEnd();
      else update();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);

    const listening = new AbortController();
    const { signal } = listening;
    // What the reader opens must stay under the pointer.
    const onClick = ({ target }: Event): void => {
      if ((target as Element).closest("[aria-expanded=false]")) following = false;
    };
    element.addEventListener("click", onClick, { signal });
    element.addEventListener("scroll", update, { signal, passive: true });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, []);

  return { scroller, hasMoreBelow, follow: useCallback(() => stick.current(), []) };
}
