import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createServer } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { accessibilityProblems, describeInBrowser } from "../harness/browser.js";
import { folderWith, serveConfig } from "../harness/command.js";
import { freePort } from "../harness/http.js";
import { type ChatRequest, scriptedOpenAi } from "../harness/openai.js";
import { call, delegate, type Piece, say, wait } from "../harness/script.js";

const root = fileURLToPath(new URL("../../examples/no-rust", import.meta.url));

function decide({ messages, tools }: ChatRequest): Piece[] {
  const result = messages.find(({ role }) => role === "tool")?.content;
  if (tools?.[0]?.function.name === "subagent") {
    return [result ? say("Your lamp is on its way.") : delegate("tracker", "Find order A-1001")];
  }
  if (!result) return [call("lookup_order", { order: "A-1001" })];
  return [
    wait("report"),
    say(JSON.stringify({ order: "A-1001", stage: "shipped", note: JSON.parse(result).lastScan })),
  ];
}

describeInBrowser("examples/no-rust", (open) => {
  test("a question reaches the TypeScript tool through a child, whose typed result is drawn and kept", async () => {
    const [model, port] = [await scriptedOpenAi(decide), await freePort()];
    const config = await readFile(join(root, "subthread.toml"), "utf8");
    const local = config.replace("https://api.openai.com/v1", model.url).replace(":5173", `:${port}`);
    const agents = await serveConfig(local, { env: { OPENAI_API_KEY: "scripted" } });
    const define = { "import.meta.env.VITE_SUBTHREAD_URL": JSON.stringify(agents.url) };
    const site = await createServer({
      root,
      define,
      server: { port },
      logLevel: "error",
      cacheDir: await folderWith(),
    });
    onTestFinished(() => site.close());
    await site.listen();

    const page = await open(`http://127.0.0.1:${port}`);
    await page.getByRole("button", { name: "Where is order A-1001?" }).click();
    await page.getByText("Find order A-1001").waitFor();
    const card = page.getByRole("region", { name: "Order A-1001", exact: true });
    expect(await card.count()).toBe(0);
    model.openGate("report");
    await page.getByText("Your lamp is on its way.").first().waitFor();

    await page.reload();
    expect(await card.innerText()).toBe("A-1001: On its way\nLeft the depot this morning");
    expect((await accessibilityProblems(page)).filter((it) => !it.startsWith("page-has-heading-one"))).toEqual([]);
  });
});
