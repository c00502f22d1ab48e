// @vitest-environment happy-dom
import { render } from "@testing-library/react";
import { expect, test } from "vitest";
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
