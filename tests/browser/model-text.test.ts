import { expect, test } from "vitest";
import { button, cardHeader, describeChat } from "./chat-page.js";

// Every address is the test's own page server.
const markup = `<img src="/seen/html"> <script>document.title = "ran"</script>

<iframe src="/seen/frame"></iframe>

[one](javascript:void(0)) [two](JaVa&#83;cript:void(0)) [three](<java\tscript:void(0)>) <javascript:void(0)>
[four](data:text/html,hello) [five][ref] ![chart](/seen/image) ![logo][picture] [docs](/docs)

[ref]: javascript:void(0)
[picture]: /seen/reference

The end`;

describeChat("a model's text", (open) => {
  test("never becomes HTML or a script link, and an image waits for a click", async () => {
    const page = await open("new");
    const seen: string[] = [];
    page.on("request", (request) => seen.push(new URL(request.url()).pathname));
    const drawn = await page.evaluate(async (text) => {
      const found = new Set<string>();
      const thread = fake.thread("support", "new");
      for (const piece of text.match(/.{1,4}/gs) ?? []) {
        thread.stream(piece);
        await new Promise(requestAnimationFrame);
        for (const it of document.querySelectorAll("main :is(a, img, script, iframe)")) {
          found.add(`${it.localName} ${it.getAttribute("href")}`);
        }
      }
      thread.settle();
      return [...found];
    }, markup);
    expect(drawn).toEqual(["a /docs"]);
    await button(page, "Copy answer").waitFor();
    expect(await page.locator(".st-markdown").textContent()).toContain('<img src="/seen/html"> <script>');
    expect(await page.getByRole("link").allTextContents()).toEqual(["docs"]);
    expect(seen).toEqual([]);

    await button(page, /^chart/).click();
    await expect.poll(() => seen).toEqual(["/seen/image"]);
  });

  test("stays text in titles, inputs, outputs, errors and reasoning", async () => {
    const page = await open("new");
    await page.evaluate((text) => {
      const thread = fake.thread("support", "new");
      thread.user(text);
      thread.user(text, { trigger: {} });
      thread.user("", { role: "assistant", parts: [{ type: "reasoning", text }] });
      thread.call("echo", { [text]: text }).fail(text);
      const card = { agent: "worker", threadId: "child", status: "completed", resultPreview: text } as const;
      thread.call("subagent", {}).subagent({ ...card, title: `Title ${text}`, output: { text } });
      void thread.call("send", text).askApproval();
    }, markup);
    await cardHeader(page, "Title").waitFor();
    const closed = page.locator("[aria-expanded=false]");
    while ((await closed.count()) > 0) await closed.first().click();
    expect(await page.locator('#root :is(img, script, iframe, a:not([href="/docs"]))').count()).toBe(0);
    expect(await page.title()).toBe("Support");
  });
});
