import { type ReactNode, useMemo, useState } from "react";
import { type AdminSession, createAdmin } from "../src/admin/index.js";
import { createClient } from "../src/index.js";
import { Provider } from "../src/react/index.js";
import { CurrencyContext } from "../src/ui/index.js";
import { AccessContext, useList, usePoll } from "./data.js";
import { Inbox } from "./pages/inbox.js";
import { Playground } from "./pages/playground.js";
import { SignIn } from "./pages/sign-in.js";
import { Threads } from "./pages/threads.js";
import { Tree } from "./pages/tree.js";
import { Usage } from "./pages/usage.js";
import { Sidebar } from "./parts/sidebar.js";
import { useRoute } from "./route.js";

const url = location.origin;
const currency = /\bcurrency=([A-Z]{3})\b/.exec(location.search)?.[1] ?? "USD";

export function Console(): ReactNode {
  // Only this tab keeps the token, and only until it closes.
  const [token, setToken] = useState(() => sessionStorage.getItem("token") ?? "");
  const signIn = (next: string): void => {
    sessionStorage.setItem("token", next);
    setToken(next);
  };
  return <Gate key={token} token={token} onToken={signIn} />;
}

function Gate({ token, onToken }: { token: string; onToken(token: string): void }): ReactNode {
  const { data: session, error } = usePoll(() => createAdmin({ url, token, retries: 0 }).session(), token, 3000);
  const scope = useRoute().query.get("scope") ?? undefined;
  if (error && (!session || error.code === "unauthorized")) return <SignIn {...{ error, token, onToken }} />;
  if (!session) return null;
  return (
    <CurrencyContext.Provider value={currency}>
      <Workspace key={scope} {...{ session, token, scope }} onSignOut={token ? () => onToken("") : undefined} />
    </CurrencyContext.Provider>
  );
}

type WorkspaceProps = { session: AdminSession; token: string; scope?: string; onSignOut?(): void };

function Workspace({ session, token, scope, onSignOut }: WorkspaceProps): ReactNode {
  const admin = useMemo(() => createAdmin({ url, token, scope, retries: 0 }), [token, scope]);
  const client = useMemo(() => createClient({ url, token }), [token]);
  const access = useMemo(() => ({ admin, session }), [admin, session]);
  const actions = useList(admin.actions, []);
  const [section = "threads", id, threadId] = useRoute().path;

  const page = (): ReactNode => {
    if (section === "inbox") return <Inbox actions={actions} />;
    if (section === "usage") return <Usage />;
    if (section === "playground" && id) return <Playground key={id} agent={id} threadId={threadId} />;
    return id ? <Tree key={id} id={id} /> : <Threads />;
  };
  return (
    <AccessContext.Provider value={access}>
      <Provider client={client}>
        <Sidebar actions={actions} onSignOut={onSignOut} />
        <main>{page()}</main>
      </Provider>
    </AccessContext.Provider>
  );
}
