import { toNodeListener } from "subthread/server";
import { defineConfig } from "vite";
import { handler } from "./src/backend.js";

export default defineConfig({
  server: { host: "127.0.0.1", port: 5173, strictPort: true },
  // Vite stands in for your backend. In Next.js this is a route with `export const POST = handler`.
  plugins: [
    {
      name: "backend",
      configureServer: ({ middlewares }) => void middlewares.use("/api/subthread", toNodeListener(handler)),
    },
  ],
});
