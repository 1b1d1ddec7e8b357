// marked only finds the structure. All markup is made here, so HTML in the text stays text and an image is never loaded.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { Html, html } from "./html.ts";

// The parser's time grows with the square of these, so a text or a paragraph that has more is shown as it is.
const MAX_MARKDOWN_CHARS = 32_768;
const MAX_EMPHASIS_MARKS = 200;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.replace(/[^*_~]/g, "").length <= MAX_EMPHASIS_MARKS) return super.inlineTokens(text, tokens);
    tokens.push({ type: "text", raw: text, text });
    return tokens;
  }
}

export function renderMarkdown(text: string): Html {
  try {
    if (text.length <= MAX_MARKDOWN_CHARS)
      return html`<div class="markdown">${renderAll(new BoundedLexer().lex(text))}</div>`;
  } catch {
    // It is nested too deeply.
  }
  return html`<p>${text}</p>`;
}

function renderAll(tokens: Token[]): Html[] {
  return (tokens as MarkedToken[]).map(render);
}

function render(token: MarkedToken): Html {
  switch (token.type) {
    case "paragraph":
      return html`<p>${renderAll(token.tokens)}</p>`;
    case "heading":
      return wrap(`h${Math.min(token.depth + 2, 6)}`, token.tokens);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return wrap(token.type, token.tokens);
    case "text":
      return html`${token.tokens ? renderAll(token.tokens) : token.text}`;
    case "escape":
      return html`${token.text}`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "code":
      return html`<pre>\n${token.text}</pre>`;
    case "list": {
      const items = token.items.map((item) => wrap("li", item.tokens));
      return token.ordered ? html`<ol start="${token.start}">${items}</ol>` : html`<ul>${items}</ul>`;
    }
    case "checkbox":
      return html`${token.checked ? "☑" : "☐"} `;
    case "table": {
      const rows = token.rows.map((row) => renderRow("td", row));
      return html`<div class="table"><table>${renderRow("th", token.header)}${rows}</table></div>`;
    }
    case "link":
      if (!/^https?:\/\//i.test(token.href)) return html`${token.raw}`;
      return html`<a href="${token.href}" title="${token.href}" target="_blank" rel="noreferrer">${renderAll(token.tokens)}</a>`;
    case "br":
      return html`<br>`;
    case "hr":
      return html`<hr>`;
    case "space":
      return html``;
    case "html":
      return token.block ? html`<p>${token.raw.trimEnd()}</p>` : html`${token.raw}`;
    default:
      return html`${token.raw}`;
  }
}

function renderRow(cell: "th" | "td", cells: Tokens.TableCell[]): Html {
  return html`<tr>${cells.map(({ tokens }) => wrap(cell, tokens))}</tr>`;
}

/** `tag` is never taken from the text. */
function wrap(tag: string, tokens: Token[]): Html {
  return html`${new Html(`<${tag}>`)}${renderAll(tokens)}${new Html(`</${tag}>`)}`;
}
