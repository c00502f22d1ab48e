import type { ReactNode } from "react";
import type { ToolRenderProps } from "subthread/react";
import { DefaultToolRenderer } from "subthread/ui";
import type { App } from "./app.gen";

/** The researcher's search, with a chip for each section that it found. */
export function SearchResults(tool: ToolRenderProps<App["agents"]["researcher"], "searchDocuments">): ReactNode {
  const { part } = tool;
  return (
    <div>
      <DefaultToolRenderer {...tool} />
      {part.state === "output-available" && (
        <ul className="hits" aria-label="Sections found">
          {part.output.hits.map(({ file, heading, text }) => (
            <li key={`${file}#${heading}`} title={text}>
              {heading} <small>{file}</small>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
