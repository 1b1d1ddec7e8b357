import { safeText } from "@fairlead/cli-kit/safe-text";
import MarkdownIt from "markdown-it";
import { h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { highlight } from "./highlight.ts";

/** A reply is parsed again as it streams, so a longer one is shown as it is. */
const MAX_MARKDOWN_CHARS = 32_768;
/** The parser leaves out what lies deeper. */
const MAX_NESTING = 50;
/** The page has headings of its own above these. */
const HEADING_TAGS: Record<string, string> = { h1: "h3", h2: "h4", h3: "h5", h4: "h6", h5: "h6" };

// HTML and images are recognised only to be shown as they were written, with no link made of an address in them.
// Without the two rules that are off, an entity stays as it was written, and so does the definition of a link.
const parser = new MarkdownIt({ html: true, linkify: true, maxNesting: MAX_NESTING, highlight: highlighted });
parser.disable(["entity", "reference"]);
parser.validateLink = (address) => /^https?:\/\//i.test(address);
const { escapeHtml } = parser.utils;
const { rules } = parser.renderer;
rules.html_block = (tokens, index) => `<p>${escapeHtml(tokens[index]?.content.trimEnd() ?? "")}</p>`;
rules.html_inline = (tokens, index) => escapeHtml(tokens[index]?.content ?? "");
rules.image = (tokens, index) => escapeHtml(`![${tokens[index]?.content}](${String(tokens[index]?.attrGet("src"))})`);
rules.hardbreak = () => "<br>";
rules.link_open = (tokens, index) => {
  const address = escapeHtml(String(tokens[index]?.attrGet("href")));
  return `<a href="${address}" title="${address}" target="_blank" rel="noreferrer">`;
};

function highlighted(code: string, language: string): string {
  const lines = highlight(code, language).map((tokens) =>
    tokens
      .map(([text, look]) => (look ? `<span class="${look}">${escapeHtml(text)}</span>` : escapeHtml(text)))
      .join(""),
  );
  return lines.join("\n");
}

export function renderMarkdown(text: string): string {
  const tokens = text.length <= MAX_MARKDOWN_CHARS ? parser.parse(text, {}) : undefined;
  if (!tokens || tokens.some(({ level }) => level >= MAX_NESTING - 1)) return `<p>${escapeHtml(safeText(text))}</p>`;
  for (const token of tokens) token.tag = HEADING_TAGS[token.tag] ?? token.tag;
  return safeText(parser.renderer.render(tokens, parser.options, {}));
}

/** The one place where a session's text becomes markup. */
export function Markdown({ text }: { text: string }): VNode {
  const __html = useMemo(() => renderMarkdown(text), [text]);
  return h("div", { class: "markdown", dangerouslySetInnerHTML: { __html } }) as VNode;
}
