// `npx subthread console`.
import { parseArgs } from "node:util";
import { serveConsole } from "./console-server.js";

const HELP = `Open the console on a server: threads, delegation trees, approvals, usage and a playground

Usage: subthread console [OPTIONS] [URL]

Arguments:
  [URL]  Where the server's routes are [env: SUBTHREAD_URL] [default: http://127.0.0.1:4100]

Options:
      --url <URL>        The same
      --port <PORT>      The port to serve the console on. 0 takes any free one [default: 4101]
      --currency <CODE>  The currency of the app's prices [default: USD]
  -h, --help             Print help`;

/** It resolves once the console is served, which goes on until the process is ended. */
export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      url: { type: "string" },
      port: { type: "string", default: "4101" },
      currency: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const target = positionals[0] ?? values.url ?? process.env.SUBTHREAD_URL ?? "http://127.0.0.1:4100";
  const currency = values.currency?.toUpperCase();
  if (!/^https?:\/\//.test(target) || !URL.canParse(target)) {
    throw new Error(`${JSON.stringify(target)} is not a server's address, such as https://example.com/api.`);
  }
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535) throw new Error("--port must be from 0 to 65535.");
  if (currency && !/^[A-Z]{3}$/.test(currency)) throw new Error("--currency must be a code such as EUR.");

  const url = await serveConsole(new URL(target), Number(values.port)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new Error(`Port ${values.port} is taken. Choose another with --port.`) : error;
  });
  console.log(`The console is at ${url}${currency ? `?currency=${currency}` : ""}`);
  return 0;
}
