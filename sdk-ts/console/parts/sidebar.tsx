import type { FormEvent, ReactNode } from "react";
import type { Action } from "../../src/admin/index.js";
import { Button } from "../../src/ui/views/controls.js";
import { type List, useAccess, usePoll } from "../data.js";
import { href, useRoute } from "../route.js";
import { Brand, Glyph } from "./glyph.js";

export function Sidebar({ actions, onSignOut }: { actions: List<Action>; onSignOut?(): void }): ReactNode {
  const { session } = useAccess();
  const { path } = useRoute();
  const link = (to: string[], children: ReactNode): ReactNode => {
    const isCurrent = to.every((part, index) => part === (path[index] ?? "threads"));
    return (
      <a key={to.join()} href={href(to)} aria-current={isCurrent ? "page" : undefined}>
        {children}
      </a>
    );
  };
  const waiting = actions.data?.length ?? 0;
  const pages = { threads: "Threads", inbox: "Inbox", usage: "Usage" } as const;
  return (
    <header className="sidebar">
      <Brand />
      <nav aria-label="Console">
        {(["threads", "inbox", "usage"] as const).map((name) =>
          link(
            [name],
            <>
              <Glyph name={name} />
              {pages[name]}{" "}
              {name === "inbox" && waiting > 0 && (
                <span className="count">{actions.more ? `${waiting}+` : waiting}</span>
              )}
            </>,
          ),
        )}
        <div className="caption">Playground</div>
        {session.agents.map((agent) =>
          link(
            ["playground", agent],
            <>
              <Glyph name="agent" />
              {agent}
            </>,
          ),
        )}
      </nav>
      <div className="account">
        <ScopePicker />
        <div className="who">
          <span>
            {session.user}
            {session.readOnly && " (read-only)"}
          </span>
          {onSignOut && (
            <Button variant="quiet" onClick={onSignOut}>
              Sign out
            </Button>
          )}
        </div>
      </div>
    </header>
  );
}

function ScopePicker(): ReactNode {
  const { admin, session } = useAccess();
  const current = useRoute().query.get("scope") ?? session.scope;
  const known = usePoll(() => admin.scopes({ limit: 200 }), [], 60_000).data?.items ?? [];
  const choose = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    location.hash = href(["threads"], { scope: String(new FormData(event.currentTarget).get("scope")).trim() });
  };
  return (
    <form onSubmit={choose}>
      <label className="caption" htmlFor="scope">
        Scope
      </label>
      <input
        id="scope"
        name="scope"
        list="scopes"
        autoComplete="off"
        defaultValue={current}
        readOnly={!session.everyScope && session.scopes.length === 0}
        onBlur={({ currentTarget }) => currentTarget.value !== current && currentTarget.form?.requestSubmit()}
      />
      <datalist id="scopes">
        {known.map((scope) => (
          <option key={scope} value={scope} />
        ))}
      </datalist>
    </form>
  );
}
