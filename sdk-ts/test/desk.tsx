// A small app with nested cards, written as the manual writes one.
import { useState } from "react";
import type { SubthreadClient } from "../src/index.js";
import {
  type AgentContract,
  createSubthreadReact,
  isToolPart,
  type SubthreadMessage,
  Tool,
  type ToolRendererMap,
  type ToolRenderProps,
} from "../src/react/index.js";
import type { App } from "./app.js";

export const Subthread = createSubthreadReact<App>();

const researchRenderers = {
  searchDocuments: ({ part }) => (part.state === "output-available" ? <p>Hits: {part.output.hits.join()}</p> : null),
} satisfies ToolRendererMap<App["agents"]["researcher"]>;

export const Researcher = Subthread.agent("researcher", {
  toolRenderers: researchRenderers,
  clientTools: { locate: () => "Oslo" },
});

export const Reviewer = Subthread.agent("reviewer", {
  toolRenderers: {
    auditPlan: ({ part }) => (part.state === "output-available" ? <p>{part.output.blockers.length} blockers</p> : null),
  },
});

const supportRenderers = {
  subagent: (tool) => <SubagentCard tool={tool} />,
  run_workflow: (tool) => <WorkflowCard tool={tool} />,
  refund: ({ part, action, approve, deny }) =>
    action ? (
      <p>
        <button type="button" onClick={() => approve({ input: { amount: part.input.amount / 2 } })}>
          Refund half
        </button>
        <button type="button" onClick={() => deny({ reason: "Too much" })}>
          Refuse
        </button>
      </p>
    ) : (
      <p>Refund: {part.state}</p>
    ),
} satisfies ToolRendererMap<App["agents"]["support"]>;

export const Support = Subthread.agent("support", { toolRenderers: supportRenderers });

export function Transcript<TContract extends AgentContract>({ messages }: { messages: SubthreadMessage<TContract>[] }) {
  return messages.map((message) => (
    <article key={message.id}>
      {message.parts.map((part, index) => {
        // biome-ignore lint/suspicious/noArrayIndexKey: a part keeps its place
        if (part.type === "text") return <p key={`${message.id}:${index}`}>{part.text}</p>;
        if (isToolPart(part)) return <Tool key={part.toolCallId} message={message} part={part} />;
        return null;
      })}
    </article>
  ));
}

function ResearcherTranscript() {
  return <Transcript messages={Researcher.useChat().messages} />;
}

function ReviewerTranscript() {
  return <Transcript messages={Reviewer.useChat().messages} />;
}

export function SupportTranscript() {
  return <Transcript messages={Support.useChat().messages} />;
}

function ChildTranscript({ agentId, threadId }: { agentId: "researcher" | "reviewer"; threadId: string }) {
  return agentId === "researcher" ? (
    <Researcher.ThreadProvider threadId={threadId} readOnly>
      <ResearcherTranscript />
    </Researcher.ThreadProvider>
  ) : (
    <Reviewer.ThreadProvider threadId={threadId} readOnly>
      <ReviewerTranscript />
    </Reviewer.ThreadProvider>
  );
}

function SubagentCard({ tool }: { tool: ToolRenderProps<App["agents"]["support"], "subagent"> }) {
  const [open, setOpen] = useState(false);
  const subagent = Support.useSubagent(tool);
  const canRenderChild = subagent?.agentId === "researcher" || subagent?.agentId === "reviewer";
  if (!subagent) return null;
  return (
    <section>
      <button type="button" onClick={() => setOpen((value) => !value)}>
        {subagent.agent}: {subagent.status}
      </button>
      {open && canRenderChild ? <ChildTranscript agentId={subagent.agentId} threadId={subagent.threadId} /> : null}
    </section>
  );
}

function WorkflowCard({ tool }: { tool: ToolRenderProps<App["agents"]["support"], "run_workflow"> }) {
  return Support.useSubagents(tool).map((child) => (
    <li key={child.runId}>
      {child.agent}: {child.output?.claims.join() ?? child.status}
    </li>
  ));
}

export function Desk({ client, threadId }: { client: SubthreadClient<App>; threadId: string }) {
  return (
    <Subthread.Provider client={client}>
      <Support.ThreadProvider threadId={threadId}>
        <SupportTranscript />
      </Support.ThreadProvider>
    </Subthread.Provider>
  );
}
