import { type ReactNode, useEffect, useState, useSyncExternalStore } from "react";
import { createId } from "subthread";
import { Chat, ThreadList } from "subthread/ui";
import type { About } from "./app.gen";
import logo from "./logo.svg";
import { Delegation } from "./review-card";
import { client, Support } from "./subthread";

const toolRenderers = { subagent: Delegation };

const suggestions = [
  "Can I return boots that I have worn outside?",
  "Refund order 1042: the tent arrived broken",
  "Look into shipping to Canada in the background",
];

const greeting = (
  <>
    How can we help with your gear?
    <p className="lede">Ask about returns, refunds, shipping or the warranty, or about orders 1041 to 1043.</p>
  </>
);

export function Desk(): ReactNode {
  const threadId = useSyncExternalStore(onAddressChange, threadInAddress);
  const [listOpen, setListOpen] = useState(false);
  const select = (id: string): void => {
    location.hash = id;
    setListOpen(false);
  };
  return (
    <div className="desk" data-list-open={listOpen}>
      <header>
        <img src={logo} alt="" width={28} height={28} />
        <h1>Support desk</h1>
        <ModelNote />
        <button type="button" className="list-toggle" aria-expanded={listOpen} onClick={() => setListOpen(!listOpen)}>
          Chats
        </button>
      </header>
      <ThreadList agent="support" threadId={threadId} onSelect={select} />
      <main>
        <Support.ThreadProvider threadId={threadId} toolRenderers={toolRenderers}>
          <Chat greeting={greeting} suggestions={suggestions} placeholder="Ask about a policy or an order" />
        </Support.ThreadProvider>
      </main>
    </div>
  );
}

function ModelNote(): ReactNode {
  const [about, setAbout] = useState<About>();
  useEffect(() => {
    client.agent("support").command("about").then(setAbout, console.error);
  }, []);
  if (!about) return null;
  return (
    <p className="model" data-offline={about.offline}>
      {about.offline ? "Offline rule-based model. Set OPENAI_API_KEY for a real one." : `Model: ${about.model}`}
    </p>
  );
}

// The thread's id is kept in the address, so a reload comes back to it, even in the middle of an answer.
function threadInAddress(): string {
  if (!location.hash) history.replaceState(null, "", `#${createId()}`);
  return location.hash.slice(1);
}

function onAddressChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}
