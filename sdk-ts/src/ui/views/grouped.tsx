import { memo, type ReactNode } from "react";
import { shallowEqual } from "../../store/store.js";

const GROUP_SIZE = 32;

type Props<T> = {
  items: readonly T[];
  /** Draws some neighbouring items. It must depend on them alone, since it is called again only when they change. */
  draw(items: T[]): ReactNode;
  /** Where each item stands in the whole list. The default is its index, which suits a list that grows at its end. */
  places?: number[];
};

/** A long list in groups, so that React passes over a group that did not change in one step. */
export function Grouped<T>({ items, draw, places }: Props<T>): ReactNode {
  const groups = new Map<number, T[]>();
  for (const [index, item] of items.entries()) {
    const key = Math.floor((places?.[index] ?? index) / GROUP_SIZE);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return Array.from(groups, ([key, group]) => <Group key={key} items={group} draw={draw} />);
}

const Group = memo(
  function Group({ items, draw }: { items: unknown[]; draw(items: unknown[]): ReactNode }): ReactNode {
    return draw(items);
  },
  (before, after) => shallowEqual(before.items, after.items),
);
