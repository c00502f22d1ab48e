"use client";

import { Component, type ReactNode, type RefObject } from "react";

type KeepPlaceProps = { list: RefObject<HTMLElement | null>; firstId?: string; children: ReactNode };
type Place = { row: Element; top: number } | null;

/** Keeps the reader's place when rows are added above it. No hook can measure just ahead of a commit. */
export class KeepPlace extends Component<KeepPlaceProps> {
  override getSnapshotBeforeUpdate({ firstId, list }: KeepPlaceProps): Place {
    const row = firstId !== this.props.firstId && list.current?.querySelector(".st-message");
    return row ? { row, top: row.getBoundingClientRect().top } : null;
  }

  override componentDidUpdate(_props: KeepPlaceProps, _state: unknown, place: Place): void {
    if (place?.row.isConnected) scrollerOf(place.row)?.scrollBy(0, place.row.getBoundingClientRect().top - place.top);
  }

  override render(): ReactNode {
    return this.props.children;
  }
}

function scrollerOf({ parentElement: parent }: Element): Element | null {
  if (!parent) return document.scrollingElement;
  return /auto|scroll/.test(getComputedStyle(parent).overflowY) ? parent : scrollerOf(parent);
}
