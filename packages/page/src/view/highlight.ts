import { safeText } from "@fairlead/cli-kit/safe-text";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  typescript,
  xml,
  yaml,
};
for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);

/** Some grammars take time with the square of a line's length. */
const [MAX_CHARS, LONG_LINE] = [100_000, /^.{1000}/m];
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

export type Token = [text: string, look: string | undefined];

/** The tokens of each line. `language` is a name, or a file's extension. */
export function highlight(given: string, language: string): Token[][] {
  const text = safeText(given);
  if (!hljs.getLanguage(language) || text.length > MAX_CHARS || LONG_LINE.test(text))
    return text.split("\n").map((line) => [[line, undefined]]);
  const lines: Token[][] = [[]];
  const looks: string[] = [];
  const { value } = hljs.highlight(text, { language, ignoreIllegals: true });
  for (const [piece, look] of value.matchAll(/<span class="(?:hljs-)?([\w-]*)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (look !== undefined) looks.push(`t-${look}`);
    else if (piece === "</span>") looks.pop();
    else if (piece === "\n") lines.push([]);
    else lines.at(-1)?.push([piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity), looks.at(-1)]);
  }
  return lines;
}
