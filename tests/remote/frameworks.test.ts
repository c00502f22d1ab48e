// Real agents of other frameworks as children of `subthread serve`. ./run.js installs them and runs this.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { SubagentData } from "subthread";
import { beforeAll, describe, expect, test } from "vitest";
import { callsOf, childOf, roster, serveScripted } from "../config/support.js";
import { delegate, script } from "../harness/script.js";
import { answers, watch } from "../harness/session.js";

const python = process.env.REMOTE_AGENTS_PYTHON ?? "";
let url = "";

describe.runIf(python)("remote children", () => {
  beforeAll(async () => {
    const env = { LANGSMITH_TRACING: "false", DO_NOT_TRACK: "1" };
    const program = fileURLToPath(new URL("agents.py", import.meta.url));
    const agents = spawn(python, [program], { env, stdio: ["ignore", "pipe", "ignore"] });
    url = `http://127.0.0.1:${Number(await once(agents.stdout, "data"))}`;
    return () => void agents.kill("SIGKILL");
  });

  describe.each(["pydantic", "langgraph"])("%s", (framework) => {
    const serve = () =>
      serveScripted(`
        [agents.support]
        tools = ["subagent"]
        [agents.researcher.remote]
        url = "${url}/${framework}"
        ${roster()}
        files = true`);
    const task = (text: string, options?: object) => script(delegate("researcher", text, options));

    test("runs its own tools, and takes a follow-up", async () => {
      const { ask, server } = await serve();
      const { thread, calls } = await ask(task("orders"));
      expect(calls).toMatchObject([{ output: { status: "completed", text: "Found 2 orders." } }]);

      const { threadId } = childOf(await thread.refresh()) as SubagentData;
      await (await thread.send(task("more", { threadId }))).wait();
      const child = await server.client().agent("researcher").thread(threadId).refresh();
      expect(answers(child)).toEqual(["Looking up.", "Found 2 orders.", "You have asked: orders / more"]);
      expect(callsOf(child)).toMatchObject(["A1", "B2"].map((order) => ({ input: { order }, output: { order } })));
    });

    test("is sent an image", async () => {
      const files = [new File([new Uint8Array([0x89, 0x50, 0x4e, 0x47])], "a.png")];
      const { calls } = await (await serve()).ask({ text: task("look"), files });
      expect(calls).toMatchObject([{ output: { text: "I was sent 2 parts." } }]);
    });

    test.for([
      ["fail", "The remote agent failed."],
      ["refund", "stopped to ask for an approval"],
    ])("fails its call on %s", async ([text = "", words = ""]) => {
      const { calls } = await (await serve()).ask(task(text));
      expect(calls).toMatchObject([{ state: "output-error", errorText: expect.stringContaining(words) }]);
    });

    test("is cancelled by a stop", async () => {
      const client = (await serve()).server.client();
      const thread = client.agent("support").thread();
      await thread.send(task("hang"));
      const { threadId } = await watch(thread).until(childOf);
      await watch(client.agent("researcher").thread(threadId)).until((state) => answers(state).includes("Thinking"));
      expect((await thread.stop()).cancelled).toHaveLength(2);
      // LangGraph's adapter lets a model call run on after any client hangs up.
      if (framework === "langgraph") return;
      await expect.poll(async () => (await fetch(`${url}/hang-ups`)).json()).toContain(framework);
    });
  });
});
