import { styleText } from "node:util";
import type { EditorTheme, MarkdownTheme } from "@earendil-works/pi-tui";

export type Style = Parameters<typeof styleText>[0];

/** It uses the terminal's own sixteen colours, which suit a light background too, and none under `NO_COLOR`. */
export function paint(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stdout });
}

const painter = (style: Style) => (text: string) => paint(style, text);
const [dim, cyan, bold] = [painter("dim"), painter("cyan"), painter("bold")];

export const markdownTheme: MarkdownTheme = {
  heading: bold,
  link: cyan,
  linkUrl: dim,
  code: cyan,
  codeBlock: (text) => text,
  codeBlockBorder: dim,
  quote: painter("italic"),
  quoteBorder: dim,
  hr: dim,
  listBullet: cyan,
  bold,
  italic: painter("italic"),
  strikethrough: painter("strikethrough"),
  underline: painter("underline"),
};

export const editorTheme: EditorTheme = {
  borderColor: dim,
  selectList: { selectedPrefix: cyan, selectedText: cyan, description: dim, scrollInfo: dim, noMatch: dim },
};
