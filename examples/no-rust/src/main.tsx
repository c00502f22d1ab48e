import { createRoot } from "react-dom/client";
import { createClient } from "subthread";
import { createSubthreadReact, type ToolRenderProps } from "subthread/react";
import { Chat, DefaultToolRenderer } from "subthread/ui";
import "subthread/ui.css";
import type { App } from "./app.gen.js";

const client = createClient<App>({ url: import.meta.env.VITE_SUBTHREAD_URL ?? "http://127.0.0.1:4100" });
const Subthread = createSubthreadReact<App>();
const Support = Subthread.agent("support", { toolRenderers: { subagent: (tool) => <OrderCard tool={tool} /> } });

const stages = { packing: "Being packed", shipped: "On its way", delivered: "Delivered", unknown: "Not found" };

function OrderCard({ tool }: { tool: ToolRenderProps<App["agents"]["support"], "subagent"> }) {
  // Its type is the tracker's `output` in subthread.toml.
  const report = Support.useSubagent(tool)?.output;
  return (
    <>
      <DefaultToolRenderer {...tool} />
      {report && (
        <section aria-label={`Order ${report.order}`} style={{ borderLeft: "3px solid", paddingLeft: "0.75rem" }}>
          <strong>
            {report.order}: {stages[report.stage]}
          </strong>
          <div>{report.note}</div>
        </section>
      )}
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <Subthread.Provider client={client}>
    <Support.ThreadProvider threadId="orders">
      <Chat suggestions={["Where is order A-1001?"]} />
    </Support.ThreadProvider>
  </Subthread.Provider>,
);
