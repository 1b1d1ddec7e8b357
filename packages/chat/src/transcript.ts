import { type Component, Markdown, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { safeText } from "@fairlead/cli-kit";
import { markdownTheme, paint, type Style } from "./style.ts";

/** Past this the older half is dropped, and the screen is drawn anew. */
const MAX_CHARS = 2 ** 20;
/** More would take too long to parse again for each piece that is streamed. */
const MAX_MARKDOWN_CHARS = 100_000;
/** It may be followed by the end of a colour. */
const LAST_NEWLINE = /\n(\p{Cc}\[\d+m)?$/u;

/** A piece of the screen, which keeps its lines until its text or the width changes. */
export class Block implements Component {
  readonly #isMarkdown: boolean;
  #text = "";
  #isWhole = false;
  #drawn: { width: number; lines: readonly string[] } | undefined;

  constructor({ isMarkdown = false } = {}) {
    this.#isMarkdown = isMarkdown;
  }

  get text(): string {
    return this.#text;
  }

  /** A Markdown block may hold any text. Other text must have been through `safeText`, and may then be coloured. */
  set text(text: string) {
    if (text !== this.#text) this.invalidate();
    this.#text = text;
  }

  /** No more text is going to come. */
  finish(): void {
    this.#isWhole = true;
    this.invalidate();
  }

  invalidate(): void {
    this.#drawn = undefined;
  }

  render(width: number): readonly string[] {
    if (this.#drawn?.width !== width) this.#drawn = { width, lines: this.#text ? this.#draw(width) : [] };
    return this.#drawn.lines;
  }

  #draw(width: number): readonly string[] {
    if (!this.#isMarkdown) return wrap(this.#text.replace(LAST_NEWLINE, "$1"), width);
    const text = safeText(this.#text);
    if (text.length > MAX_MARKDOWN_CHARS) return wrap(text, width);
    // Each row can widen those above it. Once they have scrolled away, drawing them again would clear the scrollback.
    const start = this.#isWhole ? -1 : startOfOpenTable(text);
    if (start < 0) return this.#drawMarkdown(text, width);
    const rows = text.slice(start).split("\n").length - 1;
    return [
      ...this.#drawMarkdown(text.slice(0, start), width),
      ...wrap(paint("dim", `A table, ${rows} lines so far…`), width),
    ];
  }

  #drawMarkdown(text: string, width: number): readonly string[] {
    try {
      const lines = new Markdown(text, 0, 0, markdownTheme, undefined, { renderLatex: false }).render(width);
      return lines.flatMap((line) => (visibleWidth(line) > width ? wrap(line, width) : line.trimEnd()));
    } catch {
      // The parser recurses, and a reply may nest without end.
      return wrap(text, width);
    }
  }
}

/** Where the rows at the end of the text begin, or -1 if it does not end in any. */
function startOfOpenTable(text: string): number {
  const lines = text.split("\n");
  const before = lines.findLastIndex(
    (line, at) => !/^ {0,3}\|/.test(line) && (at < lines.length - 1 || line.trim() !== ""),
  );
  const count = lines.length - 1 - before;
  return count < 2 ? -1 : text.length - lines.slice(-count).join("\n").length;
}

function wrap(text: string, width: number): string[] {
  return wrapTextWithAnsi(text.replaceAll("\t", "    "), width);
}

/** All that the chat has shown, within a bound. */
export class Transcript implements Component {
  readonly #onChange: () => void;
  #blocks: Block[] = [];
  /** The block whose last line is unfinished. */
  #open: Block | undefined;
  #chars = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Adds an empty block at the end, to be filled by `append` now or later. */
  add(options?: { isMarkdown: boolean }): Block {
    const block = new Block(options);
    this.#blocks.push(block);
    this.#open = undefined;
    return block;
  }

  append(block: Block, text: string): void {
    block.text += text;
    this.#chars += text.length;
    if (this.#chars > MAX_CHARS) this.#dropOld();
    this.#onChange();
  }

  /** `text` must already be safe. */
  line(text: string, style?: Style): void {
    this.append(this.add(), `${style ? paint(style, text) : text}\n`);
  }

  /** Appends safe text as a stream would, continuing an unfinished line. */
  readonly write = (text: string): void => {
    const block = this.#open ?? this.add();
    this.append(block, text);
    this.#open = LAST_NEWLINE.test(text) ? undefined : block;
  };

  invalidate(): void {
    for (const block of this.#blocks) block.invalidate();
  }

  render(width: number): string[] {
    return this.#blocks.flatMap((block) => block.render(width));
  }

  #dropOld(): void {
    this.#chars = 0;
    const last = this.#blocks.findLastIndex(({ text }) => (this.#chars += text.length) > MAX_CHARS / 2);
    const note = new Block();
    note.text = paint("dim", 'What came earlier is in "fairlead log".');
    this.#blocks = [note, ...this.#blocks.slice(Math.min(last + 1, this.#blocks.length - 1))];
    this.#chars = Math.min(this.#chars, MAX_CHARS / 2);
  }
}
