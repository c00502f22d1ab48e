// Everything here is typed by app.gen.ts, which the server writes from its agents each time that it starts.
import { createClient } from "subthread";
import { createSubthreadReact } from "subthread/react";
import type { App } from "./app.gen";
import { SearchResults } from "./search-results";

export const client = createClient<App>({ url: "/api" });
export const Subthread = createSubthreadReact<App>();

export const Support = Subthread.agent("support");
export const Reviewer = Subthread.agent("reviewer");
// The ready-made cards find a child's renderers by its agent.
Subthread.agent("researcher", { toolRenderers: { searchDocuments: SearchResults } });
