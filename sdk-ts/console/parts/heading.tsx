import type { ReactNode } from "react";

export function Heading({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="heading">
      <title>{`${title} · Subthread`}</title>
      <div>
        <h1 dir="auto">{title}</h1>
        {note && <div className="note">{note}</div>}
      </div>
      {children && <div className="st-buttons">{children}</div>}
    </div>
  );
}
