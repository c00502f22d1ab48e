// What the bundled target servers share: their launch recipe and a node:http front door.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const SSE_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache" };

/** A target's `server` export, for the server.mjs that lies beside `targetUrl`. */
export function nodeServer(targetUrl, env = {}) {
  return ({ port, modelUrl, dataDir }) => ({
    command: [process.execPath, fileURLToPath(new URL("server.mjs", targetUrl))],
    env: { NODE_ENV: "production", PORT: port, MODEL_URL: modelUrl, DATA_DIR: dataDir, ...env },
  });
}

/** Answers GET with 200 (the readiness probe) and hands each POST to `onTurn(body, res)`. */
export function serve(onTurn) {
  const server = createServer({ keepAliveTimeout: 300_000 }, async (req, res) => {
    if (req.method === "GET") return res.end("ok");
    try {
      await onTurn(await json(req), res);
    } catch (error) {
      console.error(error);
      res.destroy();
    }
  });
  server.listen(Number(process.env.PORT), "127.0.0.1");
}
