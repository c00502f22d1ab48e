import type { Usage } from "../index.js";

// The components speak English, so numbers do too. That also keeps a server's rendering equal to a browser's.
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** A name from code, as words: `searchDocuments` and `search_documents` are "Search documents". */
export function humanize(name: string): string {
  const words = name
    .replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_, last: string, first: string) => `${last} ${first.toLowerCase()}`)
    .replace(/[_-]+/g, " ")
    .trim();
  return words.charAt(0).toUpperCase() + words.slice(1) || name;
}

/** Drops the commonest Markdown, for where it cannot be drawn: a preview cut from anywhere, or a screen reader's news. */
export function withoutMarkup(text: string): string {
  return text.replace(/!?\[([^[\]]*)\]\([^()]*\)|^#+ |\*\*|`/gm, "$1");
}

/** Spells out, as JSON escapes, the characters that reorder the text around them. What is approved must read as it is. */
export function revealControls(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (control) => `\\u${control.charCodeAt(0).toString(16)}`);
}

/** Such as "8s", "2m 05s" or "1h 20m". */
export function formatDuration(millis: number): string {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const minutes = Math.floor(seconds / 60);
  const rest = (count: number): string => String(count % 60).padStart(2, "0");
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${rest(seconds)}s` : `${Math.floor(minutes / 60)}h ${rest(minutes)}m`;
}

/** How long ago, such as "now", "5m" or "3d". */
export function formatAge(millis: number): string {
  const minutes = Math.floor(millis / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function tokensOf(usage?: Usage): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}

export function formatTokens(count: number): string {
  return `${compact.format(count)} ${count === 1 ? "token" : "tokens"}`;
}

/** One model request often costs less than a cent, so a small amount keeps two significant digits. */
export function formatCost(cost: number, currency: string): string {
  const digits = cost > 0 && cost < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return cost.toLocaleString("en", { style: "currency", currency, ...digits });
}
