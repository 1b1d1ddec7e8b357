/** Control characters other than tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a model, a tool or a file, with whatever a terminal would obey made visible instead. */
export function safeText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escape);
}

export function oneLine(text: string): string {
  return safeText(text).replace(/\s+/g, " ").trim();
}

/** One line of JSON that is also safe in a terminal, and for readers that split on U+2028. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)
    .replace(UNSAFE, escape)
    .replace(/[\u2028\u2029]/g, escape)}\n`;
}

function escape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** For a command that the user may paste. */
export function shellWord(text: string): string {
  return /^[\w./@:+-]+$/.test(text) ? text : `'${oneLine(text).replaceAll("'", "'\\''")}'`;
}
