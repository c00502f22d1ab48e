// The one turn that every target runs.
export const CHILDREN = 3;
export const CHILD_TOKENS = Number(process.env.CHILD_TOKENS ?? 200);
export const PARENT_TOKENS = 100;

export const PARENT_PROMPT = "ROLE:parent Delegate research, then summarize the findings.";
export const CHILD_PROMPT = "ROLE:child Research the task and report.";
export const CHILD_DESCRIPTION = "Researches one topic.";
