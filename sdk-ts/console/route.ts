// The address is in the fragment, such as `#/threads/abc?scope=acme`, so that every view can be linked to.
import { useMemo, useSyncExternalStore } from "react";

type Route = { path: string[]; query: URLSearchParams };

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

function parse(hash: string): Route {
  const [path = "", query] = hash.replace(/^#\/?/, "").split("?");
  const decode = (part: string): string => new URLSearchParams(`part=${part}`).get("part") ?? "";
  return { path: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** The address of a view. It keeps the current scope, unless `query` names another. */
export function href(path: string[], query: Record<string, string | undefined> = {}): string {
  const all = Object.entries({ scope: parse(location.hash).query.get("scope"), ...query });
  const search = new URLSearchParams(all.filter((entry): entry is [string, string] => Boolean(entry[1])));
  return `#/${path.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`;
}

/** Changes the current view's filters, without a step in the browser's history. */
export function refine(change: Record<string, string | undefined>): void {
  const { path, query } = parse(location.hash);
  location.replace(href(path, { ...Object.fromEntries(query), ...change }));
}
