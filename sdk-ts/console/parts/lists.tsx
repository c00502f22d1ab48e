import type { ReactNode } from "react";
import { Alert, Button } from "../../src/ui/views/controls.js";
import type { List } from "../data.js";

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** A list's error, its emptiness or its items, and a button for more. */
export function Listed<T>(props: { list: List<T>; empty: ReactNode; children(items: T[]): ReactNode }): ReactNode {
  const { data, error, more } = props.list;
  return (
    <>
      {error && <Alert message={error.message} />}
      {data && (data.length > 0 ? props.children(data) : props.empty)}
      {more && (
        <div className="more">
          <Button onClick={more}>Show more</Button>
        </div>
      )}
    </>
  );
}

/** A table's headings, each with its classes. */
export function Columns({ columns }: { columns: Record<string, string> }): ReactNode {
  return (
    <thead>
      <tr>
        {Object.entries(columns).map(([name, className]) => (
          <th key={name} scope="col" className={className}>
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}
