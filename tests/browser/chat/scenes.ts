// Threads that between them show every state of the components.
import type { Usage } from "subthread";
import type { FakeClient } from "subthread/testing";

const ago = (seconds: number): number => Date.now() - seconds * 1000;
const used = (tokens: number): Usage => ({ inputTokens: tokens - 200, outputTokens: 200, cost: tokens * 4e-6 });
const child = (agent: string, threadId: string, title: string) => ({ agent, agentId: agent, threadId, title });

const report = `## Northline is the best fit

It is **18% cheaper** than today and the only one that met the \`2-day\` target. See the [rate card](https://example.com/rates).

| Carrier | On time | Per parcel |
| --- | --- | ---: |
| Northline | 97.4% | $6.10 |
| Parcelo | 91.2% | $7.45 |

1. Move the *west coast* first
2. Review after 30 days
   - [x] Rates confirmed
   - [ ] Contract signed

\`\`\`sql
select carrier, avg(delivered_at - shipped_at) as transit from shipments where region = 'west' group by carrier;
\`\`\`

> Swiftpost did not answer in time.

![Cost by month](https://charts.example.com/cost.png)`;

export function playScenes(fake: FakeClient): void {
  long(fake);
  failed(fake);
  workflow(fake);
  delegation(fake);
}

function long(fake: FakeClient): void {
  const thread = fake.thread("support", "long");
  for (let turn = 1; turn <= 120; turn++) {
    thread.user(`Question ${turn}`);
    thread.reply(`Answer ${turn}`);
  }
  thread.describe({ title: "Warehouse onboarding questions", updatedAt: ago(200_000) });
}

function failed(fake: FakeClient): void {
  const thread = fake.thread("support", "failed");
  const parts = [
    { type: "file", mediaType: "application/pdf", url: "/files/invoice", filename: "invoice-1042.pdf" },
    { type: "text", text: "Is this invoice right?" },
  ] as const;
  thread.user("", { parts: [...parts] });
  thread.call("lookUpInvoice", { number: "INV-1042" }).fail("The billing service did not answer.");
  thread.user("The billing service is back.", { trigger: {} });
  thread.settle("failed", { code: "model_error", message: "The model is overloaded. Try again shortly." });
  thread.describe({ title: "Check invoice 1042", updatedAt: ago(9000) });
}

function workflow(fake: FakeClient): void {
  const thread = fake.thread("support", "workflow");
  thread.user("Compare our three carriers");
  const done = { status: "completed", startedAt: ago(90), endedAt: ago(48), usage: used(8400) } as const;
  const error = { code: "timed_out", message: "The analyst ran past its deadline." } as const;
  thread
    .call("run_workflow", { code: "return Promise.all(carriers.map(analyst));" })
    .child({ ...child("analyst", "a1", "Northline"), ...done, output: { onTime: 0.974, regions: ["west", "north"] } })
    .child({ ...child("analyst", "a2", "Parcelo"), ...done, resultPreview: "**91.2%** on time, at $7.45 a parcel." })
    .child({ ...child("analyst", "a3", "Swiftpost"), ...done, status: "failed", error })
    .finish(null);
  thread.apply({ op: "run", run: { ...thread.run(), totalUsage: used(31_000) } });
  thread.reply(report).describe({ title: "Compare our three carriers", updatedAt: ago(600) });
}

function delegation(fake: FakeClient): void {
  const ledger = fake.thread("billing", "ledger");
  ledger.user("Confirm the duplicate charge on order 1042 and refund it.");
  ledger.stream("Two captures of **$80.00** were made 3 seconds apart.");
  const input = { order: "1042", amount: 80, reason: "Duplicate capture" };
  void ledger.call("issueRefund", input).askApproval();

  const research = fake.thread("researcher", "research");
  research.user("Find out why order 1042 was charged twice.");
  research.call("searchDocuments", { query: "order 1042 payment events" }).finish({ hits: ["evt_81", "evt_82"] });
  research
    .stream("The checkout retried after a gateway timeout. Billing can confirm.")
    .call("subagent", {})
    .subagent({
      ...child("billing", "ledger", "Refund the second charge"),
      runId: ledger.run().runId,
      waiting: true,
      startedAt: ago(12),
      usage: used(1900),
    });

  const thread = fake.thread("support", "delegation").describe({ title: "Double charge on order 1042" });
  const { runId } = thread.user("I was charged twice for order 1042. Can you sort it out?");
  const parts = [
    { type: "reasoning", text: "The payment log and the refund policy can be read at the same time." },
    { type: "text", text: "I'll trace the charge and check our refund policy." },
  ] as const;
  const message = { id: "plan", role: "assistant", position: 1.5, runId, createdAt: ago(80) } as const;
  thread.apply({ op: "message", message: { ...message, parts: [...parts] } });
  thread.call("subagent", {}).subagent({
    ...child("researcher", "research", "Trace the double charge"),
    runId: research.run().runId,
    waiting: true,
    startedAt: ago(74),
    usage: used(6200),
  });
  thread.call("subagent", {}).subagent({
    ...child("reviewer", "policy", "Check the refund policy"),
    background: true,
    activity: "readPolicy",
    startedAt: ago(31),
    usage: used(2400),
  });
  thread.user("Please email me the receipt too.", { queued: true });
  for (const action of ledger.state.pendingActions) void thread.ask(action);
}
