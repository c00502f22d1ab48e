import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { get } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { createId } from "subthread";
import { afterAll, beforeAll, expect, test } from "vitest";
import { accessibilityProblems, describeInBrowser } from "../harness/browser.js";
import { call, delegate, fail, say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { connect, watch } from "../harness/session.js";

const server = serverForSuite();
const MARKUP = "<img src=x onerror=alert(1)> Refund the Lisbon order";

describeInBrowser("the console", (open) => {
  let launcher: ChildProcess;
  let url: string;
  beforeAll(async () => {
    const program = fileURLToPath(new URL("../../sdk-ts/dist/bin/subthread.js", import.meta.url));
    const child = spawn(process.execPath, [program, "console", server.url, "--port=0"], { stdio: "pipe" });
    launcher = child;
    url = (await once(createInterface(child.stdout), "line"))[0].split(" ").at(-1);
  });
  afterAll(() => launcher?.kill());

  /** A tenant with a settled thread, and one whose grandchild waits for approval. */
  async function signIn(user = "admin", options = {}) {
    const tenant = createId();
    const { client, thread } = connect(server, { token: `${tenant}:ada`, threadId: "a/b?é" });
    await (await client.thread("greeting").send("Good morning")).wait();
    const refund = script(delegate("helper", script(call("refund", { amount: 5 }))));
    await thread.send(
      script([say("On it."), delegate("helper", script(fail("over quota"))), delegate("lead", refund)]),
    );
    await watch(thread).until(({ childActions }) => childActions[0]);
    await thread.rename(MARKUP);

    const page = await open(url, options);
    await page.getByLabel("bearer token").fill(`${user === "operator" ? "hq" : tenant}:${user}`);
    await page.keyboard.press("Enter");
    const link = (name: string | RegExp) => page.getByRole("link", { name });
    const button = (name: string | RegExp) => page.getByRole("button", { name });
    return {
      page,
      tenant,
      link,
      button,
      cells: (table: string) => page.getByRole("table", { name: table }).locator("tbody th"),
    };
  }

  test("finds a thread, draws its tree, and follows it while an approval is given", async () => {
    const { page, link, button, cells } = await signIn();
    await expect.poll(() => cells("Threads").count()).toBe(2);
    await page.getByRole("searchbox").fill("lisbon");
    await expect.poll(() => cells("Threads").allInnerTexts()).toEqual([MARKUP]);
    await link(MARKUP).click();

    const runs = async () => (await cells("Runs").allTextContents()).map((text) => /^.*?: \w+/.exec(text)?.[0]).sort();
    await expect
      .poll(runs)
      .toEqual(["Failed: helper", "Needs input: helper", "Needs input: lead", "Needs input: support"]);
    await button(/^Failed: helper/).click();
    await page.getByRole("alert").getByText("over quota").waitFor();

    await button("Approve").click();
    await expect.poll(runs).toEqual(["Done: helper", "Done: lead", "Done: support", "Failed: helper"]);
    await button(/^Done: helper/).click();
    await page.getByRole("article").getByText("Refunded 5").waitFor();
    await button("Audit record").click();
    await button(/admin Approved refund/).waitFor();
    expect(await page.locator("img").count()).toBe(0);
  });

  test("denies from the inbox, exports, and keeps a deleted tree's record", async () => {
    const { page, link, button } = await signIn();
    await link("Inbox 1").click();
    await link(MARKUP).waitFor();
    await button("Deny…").click();
    await page.getByLabel("Reason").fill("Too late");
    await page.keyboard.press("Enter");
    await page.getByText("Nothing is waiting").waitFor();

    await link("Threads").click();
    await link(MARKUP).click();
    const [download] = await Promise.all([page.waitForEvent("download"), button("Export").click()]);
    const lines = (await readFile(await download.path(), "utf8"))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines.find(({ event }) => event?.kind === "denied").event.reason).toBe("Too late");
    expect(lines.at(-1).type).toBe("end");

    await button("Delete…").click();
    await button(/^Delete$/).click();
    await link("Good morning").waitFor();
    expect(await link(MARKUP).count()).toBe(0);
    await page.goBack();
    await button(/admin Deleted/).waitFor();

    const error = { code: "forbidden", message: "No exports today." };
    await page.route(/\/export/, (route) => route.fulfill({ status: 403, json: { error } }));
    await button("Export").click();
    await page.getByRole("alert").getByText(error.message).waitFor();
  });

  test("chats in the playground, through the socket, and comes back to it after a reload", async () => {
    const { page, link } = await signIn();
    await link("support").click();
    await page.getByPlaceholder("Send a message").fill("Ping");
    await page.keyboard.press("Enter");
    await page.getByRole("article").getByText("You said: Ping").waitFor();
    await page.reload();
    await link("Inspect").click();
    await page.getByRole("heading", { name: "Ping" }).waitFor();
  });

  test("offers an auditor no change, an operator any scope, and a user nothing", async () => {
    const auditor = await signIn("auditor");
    await auditor.link(MARKUP).click();
    await auditor.button("Export").waitFor();
    expect(await auditor.button(/^(Approve|Stop all|Delete…)$/).count()).toBe(0);

    const operator = await signIn("operator");
    await operator.page.getByText("No threads yet").waitFor();
    await operator.page.getByLabel("Scope").fill(operator.tenant);
    await operator.page.keyboard.press("Enter");
    await operator.link(MARKUP).click();
    await operator.button("Stop all").click();
    await operator.button(/^Stopped: lead/).waitFor();

    await (await signIn("ada")).page.getByText("You are not an admin.").waitFor();
  });

  test.for([
    { colorScheme: "light", viewport: { width: 1280, height: 1400 } },
    { colorScheme: "dark", viewport: { width: 340, height: 1800 } },
  ])("every page passes axe and fits $viewport.width pixels in $colorScheme", async (screen) => {
    const { page, link, button } = await signIn("admin", { ...screen, reducedMotion: "reduce" });
    for (const [control, shown] of [
      [link("Threads"), link(MARKUP)],
      [link(MARKUP), page.getByText("On it.", { exact: true })],
      [button("Audit record"), button(/ada Sent/)],
      [link("Inbox"), link(MARKUP)],
      [link("Usage"), page.getByRole("table")],
      [link(/^support$/), page.getByText("Try support")],
      [button("Sign out"), page.getByLabel("bearer token")],
    ]) {
      await control?.click();
      await shown?.waitFor();
      expect(await accessibilityProblems(page), page.url()).toEqual([]);
      const overflows = (all: Element[]) => all.map((it) => it.scrollWidth - it.clientWidth);
      expect(await page.locator("html, main").evaluateAll(overflows), page.url()).toEqual([0, 0]);
    }
  });

  test("passes on no request from another site's page", async () => {
    const status = async (headers: Record<string, string>) =>
      (await once(get(`${url}v1/admin`, { headers }), "response"))[0].resume().statusCode;
    expect(await status({})).toBe(401);
    expect(await status({ origin: "https://example.com" })).toBe(403);
    expect(await status({ host: "example.com" })).toBe(403);
  });
});
