import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { accessibilityProblems, describeInBrowser, servePage } from "../harness/browser.js";
import { defaultModel, serveConfig } from "../harness/command.js";
import { scriptedOpenAi } from "../harness/openai.js";
import { say } from "../harness/script.js";
import { button } from "./chat-page.js";

describeInBrowser("files", (open) => {
  test("are attached, reach the model, and show or download after a reload", async () => {
    const model = await scriptedOpenAi(() => [say("I see a picture and a page.")]);
    const server = await serveConfig(`[agents.support]\n${defaultModel(model)}`);
    const site = await servePage(new URL("./files", import.meta.url));
    onTestFinished(site.close);
    const page = await open(`${site.url}?url=${server.url}`);
    await page.locator(".st-welcome").waitFor();

    const picture = await page.locator(".st-composer").screenshot();
    const html = "<script>document.title = 'ran'</script>";
    await page.locator("input[type=file]").setInputFiles([
      { name: "picture.png", mimeType: "image/png", buffer: picture },
      { name: "page.html", mimeType: "text/html", buffer: Buffer.from(html) },
      { name: "wrong.txt", mimeType: "text/plain", buffer: Buffer.from("no") },
      { name: "film.mp4", mimeType: "video/mp4", buffer: Buffer.alloc(6_000_001) },
    ]);
    expect(await page.getByRole("alert").textContent()).toContain("film.mp4 does not fit");
    expect(await accessibilityProblems(page)).toEqual([]);
    await button(page, "Remove wrong.txt").click();
    await button(page, "Send").click();
    await page.getByText("I see a picture and a page.").first().waitFor();
    const asked = JSON.stringify(model.requests[0]?.json.messages);
    expect([picture.toString("base64"), html, "wrong.txt"].map((it) => asked.includes(it))).toEqual([
      true,
      true,
      false,
    ]);

    await page.reload();
    const image = page.getByRole("img", { name: "picture.png" });
    await expect.poll(() => image.evaluate((it: HTMLImageElement) => it.naturalWidth)).toBeGreaterThan(0);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("page.html").click()]);
    expect([download.suggestedFilename(), await readFile(await download.path(), "utf8")]).toEqual(["page.html", html]);
  });
});
