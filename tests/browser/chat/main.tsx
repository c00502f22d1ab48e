// The components on a fake client, which tests play through `window.fake`. `?thread=` picks one of the scenes.
import { type ReactNode, useState } from "react";
import { createRoot } from "react-dom/client";
import { Provider, ThreadProvider, type ToolRenderProps } from "subthread/react";
import { createFakeClient, type FakeClient } from "subthread/testing";
import { Chat, ThreadList } from "subthread/ui";
import "subthread/ui.css";
import { playScenes } from "./scenes.js";

declare global {
  var fake: FakeClient;
}

globalThis.fake = createFakeClient();
playScenes(fake);

const query = new URLSearchParams(location.search);
const toolRenderers = {
  // Throws when the input has no city.
  weather: ({ part }: ToolRenderProps) => <p>Sunny in {(part.input as { city: string }).city.toUpperCase()}</p>,
};

function Page(): ReactNode {
  const [threadId, setThreadId] = useState(query.get("thread") ?? "new");
  return (
    <Provider client={fake.client}>
      <ThreadList agent="support" threadId={threadId} onSelect={setThreadId} />
      <main>
        <h1>Support</h1>
        <ThreadProvider
          agent="support"
          threadId={threadId}
          readOnly={query.has("readOnly")}
          toolRenderers={toolRenderers}
        >
          <Chat suggestions={["Where is my order?", "Compare our three carriers", "Refund a double charge"]} />
        </ThreadProvider>
      </main>
    </Provider>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<Page />);
