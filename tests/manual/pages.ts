// Reads the repository's Markdown.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { marked, type Token, type Tokens } from "marked";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const namesIn = (folder: string) => readdirSync(join(root, folder)).map((name) => join(folder, name));

/** The manual's pages, as paths from the root. */
export const manual = namesIn("docs").filter((path) => path.endsWith(".md"));

/** Those, and every other page that a reader meets. */
export const pages = [
  ...manual,
  ...namesIn(".").filter((path) => path.endsWith(".md")),
  ...[...namesIn("examples"), "server", "sdk-ts", "tests/bench"].map((folder) => join(folder, "README.md")),
].filter((path) => existsSync(join(root, path)));

type Kinds = { code: Tokens.Code; heading: Tokens.Heading; image: Tokens.Image; link: Tokens.Link };

/** A page's tokens of one kind, at any depth. */
export function tokensOf<Kind extends keyof Kinds>(page: string, kind: Kind): Kinds[Kind][] {
  const all: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), "utf8")), (token) => void all.push(token));
  return all.filter((token): token is Kinds[Kind] => token.type === kind);
}
