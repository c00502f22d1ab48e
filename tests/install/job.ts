// The main job, as an installed client does it: `job.js URL AGENT MESSAGE` prints what the agent's child said.
import { createClient, isToolPart, subagentOf, textOf } from "subthread";
import { WebSocket } from "ws";

const [url = "", agent = "", message = ""] = process.argv.slice(2);
const client = createClient({ url, WebSocket });
const thread = client.agent(agent).thread();
const { status } = await (await thread.send(message)).wait();

const { messages } = await thread.refresh();
const [child] = messages.flatMap(({ parts }) => parts.filter(isToolPart).map((part) => subagentOf({ part })));
if (!child?.agentId) throw new Error(`No child ran: ${JSON.stringify(messages)}`);
const end = client
  .agent(child.agentId)
  .thread(child.threadId)
  .watch((state) => {
    console.log(JSON.stringify({ status, child: state.messages.map(textOf) }));
    end();
  });
