// A small server-sent events client.
import { Agent, request } from "node:http";

const agent = new Agent({ keepAlive: true });

/** Returns a function to feed text to; it calls `onEvent(json, eventName)` for each JSON event. */
export function sseParser(onEvent) {
  let pending = "";
  let name;
  return (text) => {
    const lines = (pending + text).split("\n");
    pending = lines.pop();
    for (const line of lines) {
      if (line === "") name = undefined;
      else if (line.startsWith("event:")) name = line.slice(6).trim();
      else if (line.startsWith("data:") && line !== "data: [DONE]") onEvent(JSON.parse(line.slice(5)), name);
    }
  };
}

/** POSTs JSON and reads the event stream to its end. Resolves with the bytes read off the socket. */
export function postSse(url, body, onEvent) {
  return new Promise((resolve, reject) => {
    const req = request(url, { method: "POST", agent, headers: { "content-type": "application/json" } });
    let bytesBefore;
    req.on("socket", (socket) => (bytesBefore = socket.bytesRead));
    req.on("error", reject);
    req.on("response", (res) => {
      if (res.statusCode !== 200) return req.destroy(new Error(`${url} answered ${res.statusCode}`));
      const { socket } = res;
      const feed = sseParser(onEvent);
      res.setEncoding("utf8");
      res.on("data", (text) => {
        try {
          feed(text);
        } catch (error) {
          reject(error);
          req.destroy();
        }
      });
      res.on("error", reject);
      res.on("end", () => resolve(socket.bytesRead - bytesBefore));
    });
    req.end(JSON.stringify(body));
  });
}
