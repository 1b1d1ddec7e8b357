import { safeText } from "@fairlead/cli-kit/safe-text";

/** Markup that is safe to insert as it is. */
export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

type Part = string | number | false | undefined | Html | readonly Part[];

/** Builds markup in which every inserted string stays text, in content and in quoted attributes. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.reduce((markup, next, index) => markup + render(parts[index - 1]) + next));
}

function render(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (part === false || part === undefined) return "";
  if (typeof part === "object") return part.map(render).join("");
  return safeText(String(part)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}
