"use client";

import type { ReactNode } from "react";
import { useChatActions, useChatSelector } from "../react/index.js";
import { Alert, Button, IconButton } from "./views/controls.js";
import { StatusIcon } from "./views/status.js";

/** What is wrong with the nearest thread. With `watchOnly`, only a refused watch: a card and its root say the rest. */
export function Notices({ watchOnly }: { watchOnly?: boolean }): ReactNode {
  const { reconnect, clearError } = useChatActions();
  const { connection, error } = useChatSelector(({ connection, error }) => ({ connection, error }));
  if (watchOnly && connection !== "failed") return null;
  if (error) {
    return (
      <Alert message={error.message}>
        {connection === "live" ? (
          <IconButton icon="close" label="Dismiss" onClick={clearError} />
        ) : (
          <Button onClick={reconnect}>Reconnect</Button>
        )}
      </Alert>
    );
  }
  if (connection !== "reconnecting") return null;
  return (
    <div className="st-notice">
      <StatusIcon status="running" silent />
      <span role="status">Reconnecting…</span>
    </div>
  );
}
