import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { createClient } from "subthread";
import { createSubthreadReact, type ToolRenderProps } from "subthread/react";
import { Chat, DefaultToolRenderer } from "subthread/ui";
import "subthread/ui.css";
import type { App } from "./app.gen";

const client = createClient<App>({ url: "/api" });
const Subthread = createSubthreadReact<App>();
const Desk = Subthread.agent("desk");
const Lead = Subthread.agent("lead", { toolRenderers: { run_workflow: (tool): ReactNode => <Workflow {...tool} /> } });

/** A card for each child, and then what they found. The roster key narrows `output` to its Rust type. */
function Workflow(tool: ToolRenderProps<App["agents"]["lead"], "run_workflow">): ReactNode {
  const lines = Lead.useSubagents(tool).map((child) => {
    if (!child.output) return null;
    return (
      <li key={child.runId}>
        {child.agent === "researcher"
          ? `${child.output.claim} (${child.output.confidence} confidence)`
          : `Review: ${child.output.objections.join(" ") || "no objections."}`}
      </li>
    );
  });
  return (
    <>
      <DefaultToolRenderer {...tool} />
      <ul aria-label="Findings">{lines}</ul>
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <Subthread.Provider client={client}>
    <Desk.ThreadProvider threadId="research">
      <Chat suggestions={["Should a small bakery switch to a heat pump?"]} />
    </Desk.ThreadProvider>
  </Subthread.Provider>,
);
