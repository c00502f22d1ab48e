import type { ReactNode } from "react";
import { revealControls } from "../format.js";
import { Scrollable } from "./controls.js";

/** Shows any JSON as text: an object as a list of its fields, and what is nested in them as JSON. */
export function JsonView({ value }: { value: unknown }): ReactNode {
  const fields = fieldsOf(value);
  if (fields.length === 0) return <div className="st st-json">{drawValue(value)}</div>;
  return (
    <dl className="st st-json">
      {fields.map(([name, field]) => (
        <div key={name}>
          <dt>{revealControls(name)}</dt>
          <dd>{drawValue(field)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** An object's fields. Any other value has none. */
export function fieldsOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value && !Array.isArray(value) ? Object.entries(value) : [];
}

function drawValue(value: unknown): ReactNode {
  if (typeof value === "string" && value.trim()) {
    const text = revealControls(value);
    return text.length > 400 ? <Scrollable>{text}</Scrollable> : text;
  }
  const line = JSON.stringify(value) ?? "";
  if (line.length <= 60) return <code>{revealControls(line)}</code>;
  return (
    <Scrollable>
      <code>{revealControls(JSON.stringify(value, null, 2))}</code>
    </Scrollable>
  );
}
