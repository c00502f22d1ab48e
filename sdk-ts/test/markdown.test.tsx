// @vitest-environment happy-dom
import { act, render } from "@testing-library/react";
import { Lexer } from "marked";
import { expect, onTestFinished, test, vi } from "vitest";
import { Markdown } from "../src/ui/index.js";

const answer = `## The plan

It is **18% cheaper**, *fast* and \`safe\`. See the [rate card](https://example.com/rates).

| Carrier | Cost |
| --- | ---: |
| Northline | $6.10 |

1. Move **west**
2. Review
   - [x] Rates
   - [ ] Contract

\`\`\`sql
select 1;

select 2;
\`\`\`

> A ~~late~~ note

---

![Chart](https://example.com/chart.png) Done.`;

const html = (text: string) => render(<Markdown text={text} />).container.innerHTML;

test("no markup shows while an answer streams, and it ends as the whole text would", () => {
  const { container, rerender } = render(<Markdown text="" streaming />);
  const withMarkup: string[] = [];
  for (let end = 1; end <= answer.length; end++) {
    rerender(<Markdown text={answer.slice(0, end)} streaming />);
    if (/[*`#|~[\]>]|--|https/.test(container.textContent)) withMarkup.push(container.textContent.slice(-30));
  }
  expect(withMarkup).toEqual([]);
  expect(container.innerHTML).toBe(html(answer));
});

test("a finished block keeps its element to the end, and so a reader's selection", () => {
  const { container, rerender } = render(<Markdown text={answer.slice(0, 120)} streaming />);
  const paragraph = container.querySelector("p");
  rerender(<Markdown text={answer} streaming />);
  rerender(<Markdown text={answer} />);
  expect(container.querySelector("p")).toBe(paragraph);
});

test("text that is replaced leaves nothing behind", () => {
  const { container, rerender } = render(<Markdown text={answer} streaming />);
  rerender(<Markdown text="Another try" streaming />);
  expect(container.textContent).toBe("Another try");
});

test.for([
  ["about ~5 or ~6 days", "about ~5 or ~6 days"],
  ["snake_case_name costs $5 and $6", "snake_case_name costs $5 and $6"],
  ["Vec<String> &amp; a < b", "Vec<String> & a < b"],
  ["`&amp;` stays", "&amp; stays"],
])("%s reads as it was meant", ([text = "", shown]) => {
  expect(render(<Markdown text={text} />).container.textContent).toBe(shown);
  expect(render(<Markdown text={text} streaming />).container.textContent).toBe(shown);
});

test("Windows line ends read as any other", () => {
  expect(html(answer.replaceAll("\n", "\r\n"))).toBe(html(answer));
});

test("very deep nesting still shows its text", () => {
  expect(html(`${"> ".repeat(500)}deep`)).toContain("deep");
});

const many = (line: (at: number) => string) => Array.from({ length: 70 }, (_, at) => line(at)).join("");
const longBlocks = {
  list: many((at) => `${at + 3}. Item **${at}**\n${at % 9 ? "" : "    - [x] Inner\n    - more\n"}`),
  table: `| A | B |\n| - | -: |\n${many((at) => `| ${at} | \`b\` |\n`)}`,
  code: `  \`\`\`\`js\n${many((at) => (at % 5 ? `    a[${at}] * 2;\n` : "\n  ```\n\n"))}  \`\`\`\`\n`,
};

test.for(Object.entries(longBlocks))("a long %s streams as it would read whole, in tokens of any size", ([, block]) => {
  const text = `Before\n\n${block}\n${block.replace("|", "Between\n\n|")}\nAfter.`;
  for (const size of [3, 17, 400]) {
    const { container, rerender } = render(<Markdown text="" streaming />);
    for (let end = size; end < text.length + size; end += size) {
      rerender(<Markdown text={text.slice(0, end)} streaming />);
    }
    // A list that turns out to be loose gets its paragraphs when the answer ends.
    const bare = (markup: string) => markup.replace(/<\/?p>/g, "");
    expect(bare(container.innerHTML)).toBe(bare(html(text)));
  }
});

test.for(Object.entries(longBlocks))("only the end of a long %s is parsed again", ([, block]) => {
  const { rerender } = render(<Markdown text={block.slice(0, -20)} streaming />);
  const lex = vi.spyOn(Lexer, "lex");
  onTestFinished(() => lex.mockRestore());
  rerender(<Markdown text={block} streaming />);
  expect(Math.max(...lex.mock.calls.map(([source]) => source.length))).toBeLessThan(100);
  expect(lex).toHaveBeenCalled();
});

test("code keeps every character", () => {
  const code = many((at) => (at % 3 ? `\tline ${at}\u2028\n` : "\n"));
  expect(render(<Markdown text={`~~~\n${code}end\n~~~`} />).container.querySelector("pre")?.textContent).toBe(
    `${code}end`,
  );
});

test("a huge paragraph is not drawn for every token, and catches up by itself", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const text = "word ".repeat(4000);
  const { container, rerender } = render(<Markdown text={text} streaming />);
  rerender(<Markdown text={`${text}more`} streaming />);
  expect(container.textContent).toBe(text.trim());
  act(() => void vi.runAllTimers());
  expect(container.textContent).toBe(`${text}more`);
  rerender(<Markdown text={`${text}more, and the end`} />);
  expect(container.textContent).toBe(`${text}more, and the end`);
});
