import type { ReactNode } from "react";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";

const paths = {
  bell: "M3 11.5h10L11.75 9.5V6.25a3.75 3.75 0 0 0-7.5 0V9.5zM6.75 14h2.5",
  cancelled: `${ring}M5.5 8h5`,
  check: "m3 8.5 3.25 3.25L13 4.75",
  chevron: "m6 4 4 4-4 4",
  close: "m4 4 8 8m0-8-8 8",
  completed: `${ring}M5.25 8.25l2 2 3.5-4`,
  copy: "M7 5.5h5.5a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1zM2.5 10V4A1.5 1.5 0 0 1 4 2.5h6",
  down: "M8 3v10M3.5 8.5 8 13l4.5-4.5",
  failed: `${ring}M8 4.75V8.5M8 11v.01`,
  file: "M9 1.75H4.5a1 1 0 0 0-1 1v10.5a1 1 0 0 0 1 1h7a1 1 0 0 0 1-1v-8zv3.5h3.5",
  image: "M2.5 3h11v10h-11zM2.5 11l3.5-3.5 5.5 5.5M10.5 6v.01",
  plus: "M8 3v10M3 8h10",
  reasoning: "M8 2l1.5 4.5L14 8 9.5 9.5 8 14 6.5 9.5 2 8l4.5-1.5z",
  retry: "M13.25 8.75a5.25 5.25 0 1 1-1.5-4.5L13.5 6m0-3.5V6H10",
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  shield: "M8 1.75 2.75 3.5v4c0 3.25 2 5.5 5.25 6.75 3.25-1.25 5.25-3.5 5.25-6.75v-4zM8 5v3.25m0 2.25v.01",
  stop: "M4.5 4.5h7v7h-7z",
  up: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  waiting: `${ring}M6.5 6v4m3-4v4`,
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return <Outline name={name} path={paths[name]} />;
}

/** A line drawing on a grid of 16, as every icon is. */
export function Outline({ name, path }: { name: string; path: string }): ReactNode {
  return (
    <svg className="st-icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}
