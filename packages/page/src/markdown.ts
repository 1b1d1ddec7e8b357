import { safeText } from "@fairlead/cli-kit/safe-text";
import MarkdownIt from "markdown-it";
import { Html, html } from "./html.ts";

/** A reply is parsed again as it streams, so a longer one is shown as it is. */
const MAX_MARKDOWN_CHARS = 32_768;
/** The parser leaves out what lies deeper. */
const MAX_NESTING = 50;
/** The page has headings of its own above these. */
const HEADING_TAGS: Record<string, string> = { h1: "h3", h2: "h4", h3: "h5", h4: "h6", h5: "h6" };

// HTML and images are recognised only to be shown as they were written, with no link made of an address in them.
// Without the two rules that are off, an entity stays as it was written, and so does the definition of a link.
const parser = new MarkdownIt({ html: true, linkify: true, maxNesting: MAX_NESTING }).disable(["entity", "reference"]);
parser.validateLink = (address) => /^https?:\/\//i.test(address);
const { rules } = parser.renderer;
rules.html_block = (tokens, index) => html`<p>${tokens[index]?.content.trimEnd()}</p>`.markup;
rules.html_inline = (tokens, index) => html`${tokens[index]?.content}`.markup;
rules.image = (tokens, index) => html`![${tokens[index]?.content}](${String(tokens[index]?.attrGet("src"))})`.markup;
rules.hardbreak = () => "<br>";
rules.link_open = (tokens, index) => {
  const address = String(tokens[index]?.attrGet("href"));
  return html`<a href="${address}" title="${address}" target="_blank" rel="noreferrer">`.markup;
};

export function renderMarkdown(text: string): Html {
  const tokens = text.length <= MAX_MARKDOWN_CHARS ? parser.parse(text, {}) : undefined;
  if (!tokens || tokens.some(({ level }) => level >= MAX_NESTING - 1)) return html`<p>${text}</p>`;
  for (const token of tokens) token.tag = HEADING_TAGS[token.tag] ?? token.tag;
  return new Html(`<div class="markdown">${safeText(parser.renderer.render(tokens, parser.options, {}))}</div>`);
}
