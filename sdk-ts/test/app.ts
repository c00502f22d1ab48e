// A contract in the form that a server generates.
import type { SubagentData, SubagentInput, SubagentOutput } from "../src/index.js";

type Findings = { claims: string[] };
type Roster = {
  researcher: { agentId: "researcher"; output: Findings };
  reviewer: { agentId: "reviewer"; output: undefined };
  helper: { agentId: undefined; output: undefined };
};
type WorkflowRoster = { digger: { agentId: "researcher"; output: Findings } };
type Search = { kind: "server"; input: { query: string }; output: { hits: string[] }; data: { scanned: number } };

export type App = {
  agents: {
    support: {
      id: "support";
      clientData: { page: string };
      metadata: { source: string };
      output: undefined;
      tools: {
        searchDocuments: Search;
        refund: { kind: "server"; input: { amount: number }; output: { receipt: string }; data: null };
        pickFile: { kind: "client"; input: { accept: string }; output: { name: string }; data: null };
        subagent: {
          kind: "subagent";
          input: SubagentInput<Roster>;
          output: SubagentOutput<Roster>;
          data: SubagentData<Roster>;
          roster: Roster;
        };
        run_workflow: {
          kind: "workflow";
          input: { code: string };
          output: unknown;
          data: null;
          roster: WorkflowRoster;
        };
      };
      commands: {
        escalate: { input: { reason: string }; output: { ticket: number } };
        ping: { input: null; output: string };
      };
    };
    researcher: {
      id: "researcher";
      clientData: unknown;
      metadata: unknown;
      output: Findings;
      tools: { searchDocuments: Search; locate: { kind: "client"; input: null; output: string; data: null } };
      commands: Record<never, never>;
    };
    reviewer: {
      id: "reviewer";
      clientData: unknown;
      metadata: unknown;
      output: undefined;
      tools: { auditPlan: { kind: "server"; input: { plan: string }; output: { blockers: string[] }; data: null } };
      commands: Record<never, never>;
    };
  };
};
