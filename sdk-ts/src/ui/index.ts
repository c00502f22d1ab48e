export { ApprovalPrompt, type ApprovalPromptProps } from "./approval.js";
export { Chat, type ChatProps } from "./chat.js";
export { Markdown, type MarkdownProps } from "./markdown/markdown.js";
export { ThreadList, type ThreadListProps } from "./thread-list.js";
export {
  DefaultToolRenderer,
  SubagentCard,
  type SubagentCardProps,
  Transcript,
  type TranscriptProps,
} from "./transcript.js";
export { SubagentCardView, type SubagentCardViewProps, SubagentHeader } from "./views/card.js";
export { JsonView } from "./views/json.js";
export { MessageView, type MessageViewProps } from "./views/message.js";
export { type Status, StatusIcon } from "./views/status.js";
export { ToolCallView, type ToolCallViewProps } from "./views/tool-call.js";
export { CurrencyContext, UsageView } from "./views/usage.js";
