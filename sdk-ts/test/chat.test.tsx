// @vitest-environment happy-dom
// The components are tested in Chromium. This one also runs on React 18, which warns of whatever only 19 has.
import { cleanup, fireEvent, render, screen } from "@testing-library/react";
import { afterEach, expect, test, vi } from "vitest";
import { Provider, ThreadProvider } from "../src/react/index.js";
import { createFakeClient } from "../src/testing/index.js";
import { Chat, ThreadList } from "../src/ui/index.js";

afterEach(cleanup);

test("a chat opens a child's card, answers an approval and sends, without a warning from React", async () => {
  const [fake, warn] = [createFakeClient(), vi.spyOn(console, "error")];
  const thread = fake.thread("support", "t").stream("One **moment**.");
  const { runId } = fake.thread("researcher", "c").stream("Thirty days.").run();
  thread
    .call("subagent", {})
    .subagent({ agent: "find", agentId: "researcher", threadId: "c", runId, title: "Digging" });
  const answer = thread.call("refund", { amount: 80 }).askApproval();
  render(
    <Provider client={fake.client}>
      <ThreadList agent="support" threadId="t" onSelect={() => {}} />
      <ThreadProvider agent="support" threadId="t">
        <Chat />
      </ThreadProvider>
    </Provider>,
  );

  fireEvent.click(await screen.findByText("Digging"));
  await screen.findByText("Thirty days.");
  fireEvent.click(await screen.findByText("Approve"));
  expect(await answer).toEqual({ decision: "approve" });
  fireEvent.change(screen.getByRole("textbox"), { target: { value: "Thanks" } });
  fireEvent.keyDown(screen.getByRole("textbox"), { key: "Enter" });
  await expect.poll(() => JSON.stringify(fake.requests)).toContain("Thanks");
  expect(warn).not.toHaveBeenCalled();
});
