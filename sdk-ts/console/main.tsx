/// <reference types="vite/client" />
import { createRoot } from "react-dom/client";
import "../dist/ui.css";
import "./css/frame.css";
import "./css/pages.css";
import "./css/timeline.css";
import { Console } from "./console.js";

createRoot(document.getElementById("root") as HTMLElement).render(<Console />);
