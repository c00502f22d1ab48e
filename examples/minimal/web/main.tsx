import { createRoot } from "react-dom/client";
import { createClient } from "subthread";
import { createSubthreadReact } from "subthread/react";
import { Chat } from "subthread/ui";
import "subthread/ui.css";
import type { App } from "./app.gen";

const client = createClient<App>({ url: "/api" });
const Subthread = createSubthreadReact<App>();
const Editor = Subthread.agent("editor");

createRoot(document.getElementById("root") as HTMLElement).render(
  <Subthread.Provider client={client}>
    <Editor.ThreadProvider threadId="poems">
      <Chat suggestions={["Get me a poem about rain"]} />
    </Editor.ThreadProvider>
  </Subthread.Provider>,
);
