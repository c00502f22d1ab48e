"use client";

import { type Context, createContext, type ReactNode, useContext } from "react";
import type { Usage } from "../../index.js";
import { formatCost, formatTokens, tokensOf } from "../format.js";

/** The ISO 4217 code of the currency that the app's prices are in. */
export const CurrencyContext: Context<string> = createContext("USD");

/** Tokens and their cost, such as "1.2K tokens · $0.0041". It shows nothing until a token is used. */
export function UsageView({ usage }: { usage?: Usage }): ReactNode {
  const currency = useContext(CurrencyContext);
  const tokens = tokensOf(usage);
  if (!usage || tokens === 0) return null;
  return (
    <span className="st-usage" title={`${usage.inputTokens} in, ${usage.outputTokens} out`}>
      {formatTokens(tokens)}
      {usage.cost !== undefined && ` · ${formatCost(usage.cost, currency)}`}
    </span>
  );
}
