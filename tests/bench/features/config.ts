// The app that every topic serves.
import type { Provider } from "./formats.ts";

export type Variant = {
  provider?: Provider;
  /** More keys of the model. */
  model?: string;
  /** More tools for `lead`, which `tables` defines. */
  tools?: string[];
  tables?: string;
};

/** `outside` is the origin of everything that the app calls. */
export function config(outside: string, { provider = "openai-compatible", ...more }: Variant = {}): string {
  const isRemote = provider === "ag-ui";
  const tools = JSON.stringify(["subagent", "workflow", "echo", "refund", ...(more.tools ?? [])]);
  const lead = `instructions = "Help the user."\ntools = ${tools}`;
  // Another agent keeps the tools, since a config may have none that go unused.
  const remote = `remote.url = "${outside}/ag-ui"\n[agents.local]\n${lead}`;
  const roster = `agents.worker = { description = "Does a task.", category = "work" }`;
  return `
admin = {}

[models.default]
provider = "${isRemote ? "openai-compatible" : provider}"
model = "bench"
base_url = "${outside}/${provider}/v1"
${more.model ?? ""}

[agents.lead]
${isRemote ? remote : lead}

[agents.worker]
instructions = "Do the task."

[tools.subagent]
kind = "subagent"
background = true
lifecycle_tools = true
deliver = ["ops"]
${roster}

[tools.workflow]
kind = "workflow"
${roster}

[tools.echo]
kind = "http"
url = "${outside}/echo"
description = "Returns its input."
input = { type = "object", properties = { text = { type = "string" } } }

[tools.refund]
kind = "http"
url = "${outside}/echo"
description = "Refunds an order."
approval = true

[channels.ops]
kind = "webhook"
url = "${outside}/webhook"

${more.tables ?? ""}
`;
}
