import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { manual, pages, root, tokensOf } from "./pages.js";

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const links = pages.flatMap((page) =>
  [...tokensOf(page, "link"), ...tokensOf(page, "image")]
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    }),
);

test("every relative link leads to a file, and to its heading", () => {
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test("every page of the manual is linked from another page", () => {
  expect(manual.filter((each) => !links.some(({ page, target }) => target === each && page !== each))).toEqual([]);
});

test("every page of the manual that has Rust is compiled as a doctest", () => {
  const crate = readFileSync(join(root, "server/src/lib.rs"), "utf8");
  const withRust = manual.filter((page) => tokensOf(page, "code").some(({ lang }) => lang?.startsWith("rust")));
  expect(withRust.length).toBeGreaterThan(0);
  expect(withRust.filter((page) => !crate.includes(`/${page}")`))).toEqual([]);
});
