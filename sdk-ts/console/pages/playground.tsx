import { type ReactNode, useEffect } from "react";
import { createId } from "../../src/index.js";
import { ThreadProvider, useChatSelector } from "../../src/react/index.js";
import { Chat } from "../../src/ui/index.js";
import { Heading } from "../parts/heading.js";
import { href } from "../route.js";

/** A conversation with an agent, as the admin's own identity and so in their own scope. */
export function Playground({ agent, threadId }: { agent: string; threadId?: string }): ReactNode {
  // With the thread in the address, a reload comes back to it.
  useEffect(() => {
    if (!threadId) location.replace(href(["playground", agent, createId()]));
  }, [agent, threadId]);
  if (!threadId) return null;
  return (
    <ThreadProvider agent={agent} threadId={threadId}>
      <div className="playground">
        <Heading title={agent}>
          <Links agent={agent} threadId={threadId} />
        </Heading>
        <Chat greeting={`Try ${agent}`} />
      </div>
    </ThreadProvider>
  );
}

function Links({ agent, threadId }: { agent: string; threadId: string }): ReactNode {
  if (!useChatSelector(({ runs }) => runs.length > 0)) return null;
  return (
    <>
      <a className="st-button" href={href(["threads", threadId], { scope: undefined })}>
        Inspect
      </a>
      <a className="st-button" href={href(["playground", agent])}>
        New chat
      </a>
    </>
  );
}
