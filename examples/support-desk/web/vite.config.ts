import { defineConfig } from "vite";

// `npm run dev` reloads the page as you edit it, beside the server that `npm start` runs.
export default defineConfig({
  server: { proxy: { "/api": { target: `http://127.0.0.1:${process.env.PORT || 3000}`, ws: true } } },
});
