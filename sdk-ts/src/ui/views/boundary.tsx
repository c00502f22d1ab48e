"use client";

import { Component, type ReactNode } from "react";

type Props = { value: unknown; fallback: ReactNode; children: ReactNode };
type State = { value?: unknown; failed?: boolean };

/** Keeps a renderer that throws from taking the page with it. It tries again when `value` changes. */
export class Boundary extends Component<Props, State> {
  override state: State = {};

  static getDerivedStateFromError(): State {
    return { failed: true };
  }

  static getDerivedStateFromProps({ value }: Props, state: State): State | null {
    return value === state.value ? null : { value, failed: false };
  }

  override render(): ReactNode {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
