import type { ReactNode } from "react";
import { Outline } from "../../src/ui/views/icon.js";

const paths = {
  logo: "M4 4h8M4.5 4v6a2 2 0 0 0 2 2H12M4.5 8H10",
  threads: "M2.5 3h11M3 3v8a2 2 0 0 0 2 2h8.5M3 8h8",
  inbox: "M2 9l1.75-5.75h8.5L14 9v3.75H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  usage: "M3 13V8.5M8 13V3M13 13V6",
  agent: "M2.5 3.5h11v7.5H7l-3 2.5V11H2.5z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
};

export function Glyph({ name }: { name: keyof typeof paths }): ReactNode {
  return <Outline name={name} path={paths[name]} />;
}

export function Brand(): ReactNode {
  return (
    <div className="brand">
      <Glyph name="logo" />
      Subthread
    </div>
  );
}
