"use client";

import { createContext, useContext } from "react";
import { type ChatActions, useChatActions } from "../react/index.js";

/** Set inside a card. A child may refuse direct requests, so its stops and answers go through the outermost thread. */
export const RootContext = createContext<ChatActions | undefined>(undefined);

/** The actions of the thread that the outermost card is in, or else of the nearest thread. */
export function useRootActions(): ChatActions {
  const nearest = useChatActions();
  return useContext(RootContext) ?? nearest;
}
