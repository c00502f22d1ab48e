// @vitest-environment happy-dom
import { cleanup, render, screen } from "@testing-library/react";
import { afterEach, expect, test } from "vitest";
import { Provider, ThreadProvider } from "../src/react/index.js";
import { createFakeClient } from "../src/testing/index.js";
import { ApprovalPrompt } from "../src/ui/index.js";

afterEach(cleanup);

/** The prompt's question, then each box of input. */
function prompt(threadId: string, toolName: string, input: unknown): (string | null)[] {
  const { container } = render(
    <Provider client={createFakeClient().client}>
      <ThreadProvider agent="support" threadId="root">
        <ApprovalPrompt action={{ actionId: "a", agent: "lead", threadId, toolName, input }} />
      </ThreadProvider>
    </Provider>,
  );
  screen.getByText("Approve");
  return Array.from(container.querySelectorAll(".st-approval-title, .st-json"), (it) => it.textContent);
}

const task = { agent: "fact_checker", task: "Check <b>this</b>." };

test("a delegation names the child and shows its task", () => {
  expect(prompt("root", "subagent", task)).toEqual(["Delegate to Fact checker?", task.task]);
});

test("a descendant's delegation names who asks, and hides nothing else that the model chose", () => {
  expect(prompt("child", "subagent", { ...task, permissionMode: "auto" })).toEqual([
    "Allow Lead to delegate to Fact checker?",
    task.task,
    "permissionModeauto",
  ]);
});

test("another tool cannot pass for a delegation by its input", () => {
  expect(prompt("root", "deleteAccount", task)[0]).toBe("Delegate to Fact checker using Delete account?");
});

test("input cannot reorder itself on the screen", () => {
  expect(prompt("root", "run", { file: "report\u202efdp.sh", args: ["\u2067"] })).toEqual([
    "Allow Run?",
    'filereport\\u202efdp.shargs["\\u2067"]',
  ]);
});
