"use client";

// Marks what is far out of view, so that the browser can skip its layout and paint. `content-visibility` alone would
// also clip an app's menus while they are in view, and would guess the height of what it has never laid out.
import { type Ref, useEffect, useRef } from "react";

/** A screen above and below counts as near, in the page and in any scroller. */
const NEAR = { rootMargin: "100% 0px", scrollMargin: "100% 0px" };

let observer: IntersectionObserver | undefined;

function mark(entries: IntersectionObserverEntry[]): void {
  for (const { target, isIntersecting } of entries) target.toggleAttribute("data-away", !isIntersecting);
}

/** The ref of an element that has `data-away` while it is far out of view. */
export function useAwayMark(): Ref<HTMLDivElement> {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = ref.current;
    // jsdom, in which apps test, has none.
    if (!element || !globalThis.IntersectionObserver) return;
    observer ??= new IntersectionObserver(mark, NEAR);
    observer.observe(element);
    return () => observer?.unobserve(element);
  }, []);
  return ref;
}

export function isAway(element: Element | null): boolean {
  return Boolean(element?.closest("[data-away]"));
}
