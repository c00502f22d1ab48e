import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "subthread/ui.css";
import { Desk } from "./desk";
import { client, Subthread } from "./subthread";
import "./style.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <Subthread.Provider client={client}>
      <Desk />
    </Subthread.Provider>
  </StrictMode>,
);
