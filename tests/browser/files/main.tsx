// A chat on the real server that `?url=` names.
import { createRoot } from "react-dom/client";
import { createClient } from "subthread";
import { Provider, ThreadProvider } from "subthread/react";
import { Chat } from "subthread/ui";
import "subthread/ui.css";

const client = createClient({ url: new URLSearchParams(location.search).get("url") ?? "" });

createRoot(document.getElementById("root") as HTMLElement).render(
  <Provider client={client}>
    <main style={{ height: "100dvh" }}>
      <h1 style={{ position: "absolute", clipPath: "inset(50%)" }}>Support</h1>
      <ThreadProvider agent="support" threadId="main">
        <Chat />
      </ThreadProvider>
    </main>
  </Provider>,
);
