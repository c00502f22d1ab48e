import type { ReactNode } from "react";
import { Scrollable } from "./controls.js";

/** Shows any JSON as text: an object as a list of its fields, and what is nested in them as JSON. */
export function JsonView({ value }: { value: unknown }): ReactNode {
  const fields = typeof value === "object" && value && !Array.isArray(value) ? Object.entries(value) : [];
  if (fields.length === 0) return <div className="st st-json">{drawValue(value)}</div>;
  return (
    <dl className="st st-json">
      {fields.map(([name, field]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{drawValue(field)}</dd>
        </div>
      ))}
    </dl>
  );
}

function drawValue(value: unknown): ReactNode {
  if (typeof value === "string" && value.trim()) {
    return value.length > 400 ? <Scrollable>{value}</Scrollable> : value;
  }
  const line = JSON.stringify(value) ?? "";
  if (line.length <= 60) return <code>{line}</code>;
  return (
    <Scrollable>
      <code>{JSON.stringify(value, null, 2)}</code>
    </Scrollable>
  );
}
