import { type ReactNode, useEffect, useState } from "react";
import type { ThreadStatus, ThreadSummary } from "../../src/admin/index.js";
import { tokensOf } from "../../src/ui/format.js";
import { useAccess, useList } from "../data.js";
import { Choice } from "../parts/choice.js";
import { Age, Cost, formatCount } from "../parts/figures.js";
import { Glyph } from "../parts/glyph.js";
import { Heading } from "../parts/heading.js";
import { Columns, Empty, Listed } from "../parts/lists.js";
import { Badge } from "../parts/status.js";
import { href, refine, useRoute } from "../route.js";

const statuses: [ThreadStatus | "", string][] = [
  ["", "All"],
  ["running", "Working"],
  ["waiting", "Needs input"],
];

export function Threads(): ReactNode {
  const { admin, session } = useAccess();
  const { query } = useRoute();
  const [search, agent, status] = ["search", "agent", "status"].map((name) => query.get(name) ?? undefined);
  const filter = {
    search,
    agent,
    status: status as ThreadStatus,
    includeHidden: true,
    rootsOnly: !query.has("children"),
  };
  const list = useList((page) => admin.threads.list({ ...filter, ...page }), filter);
  const agents = new Set([...session.agents, ...(list.data ?? []).map((it) => it.agent), ...(agent ? [agent] : [])]);
  const empty =
    search || agent || status ? (
      <Empty title="No threads match">Try another search, or clear the filters.</Empty>
    ) : (
      <Empty title="No threads yet">Start one in a playground, and it will show here.</Empty>
    );
  return (
    <div className="page">
      <Heading title="Threads" note="Every conversation, and the work that it delegated." />
      <div className="toolbar">
        <Search initial={search ?? ""} />
        <Choice label="Status" value={status ?? ""} options={statuses} onChange={(next) => refine({ status: next })} />
        <select aria-label="Agent" value={agent ?? ""} onChange={({ target }) => refine({ agent: target.value })}>
          <option value="">All agents</option>
          {[...agents].sort().map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <label className="check">
          <input
            type="checkbox"
            checked={!filter.rootsOnly}
            onChange={({ target }) => refine({ children: target.checked ? "1" : "" })}
          />
          Children too
        </label>
      </div>
      <Listed list={list} empty={empty}>
        {(threads) => <Table threads={threads} />}
      </Listed>
    </div>
  );
}

/** Searches once the typing pauses. */
function Search({ initial }: { initial: string }): ReactNode {
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => refine({ search: draft }), 200);
    return () => clearTimeout(timer);
  }, [draft]);
  useEffect(() => setDraft((typed) => (typed === initial ? undefined : typed)), [initial]);
  return (
    <div className="search">
      <Glyph name="search" />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search titles and ids"
        value={draft ?? initial}
        onChange={({ target }) => setDraft(target.value)}
      />
    </div>
  );
}

function Table({ threads }: { threads: ThreadSummary[] }): ReactNode {
  return (
    <div className="panel threads">
      <table aria-label="Threads">
        <Columns
          columns={{
            Thread: "",
            Status: "",
            Agent: "wide",
            User: "wide",
            Tokens: "number wide",
            Cost: "number wide",
            Started: "number wide",
          }}
        />
        <tbody>
          {threads.map((thread) => (
            <tr key={thread.threadId}>
              <th scope="row">
                {thread.parentThreadId && <span className="st-tag">Child</span>}{" "}
                <a href={href(["threads", thread.threadId])} dir="auto">
                  {thread.title ?? thread.threadId}
                </a>
              </th>
              <td>
                <Badge status={thread.status} />
              </td>
              <td className="wide">{thread.agent}</td>
              <td className="wide">{thread.createdBy}</td>
              <td className="number wide">{formatCount(tokensOf(thread.usage))}</td>
              <td className="number wide">
                <Cost usage={thread.usage} />
              </td>
              <td className="number wide muted">
                <Age at={thread.createdAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
