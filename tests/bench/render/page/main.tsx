import { createRoot } from "react-dom/client";
import { createClient } from "subthread";
import { Provider, ThreadProvider } from "subthread/react";
import { Chat } from "subthread/ui";
import "subthread/ui.css";
import { turns } from "../turn.ts";
import { AiSdkChat } from "./ai-sdk.tsx";

const query = new URLSearchParams(location.search);

createRoot(document.getElementById("root") as HTMLElement).render(
  query.has("useChat") ? (
    <AiSdkChat
      turn={turns[query.get("turn") as keyof typeof turns]}
      throttle={Number(query.get("throttle")) || undefined}
    />
  ) : (
    <Provider client={createClient({ url: "/api" })}>
      <ThreadProvider agent="support" threadId="root">
        <Chat />
      </ThreadProvider>
    </Provider>
  ),
);
