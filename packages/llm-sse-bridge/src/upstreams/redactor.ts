const MASK = "[redacted]";
/** A shorter key is a placeholder, such as "ollama", that a model may have reason to write. */
const REAL_KEY_CHARS = 16;
/** Masking anything shorter would mangle the message around it. */
const LEAST_KEY_CHARS = 4;

/** Takes the host's credentials out of what a provider sends back. */
export class Redactor {
  readonly #any: RegExp;
  readonly #real: RegExp;

  constructor(secrets: string[]) {
    this.#any = patternOf(secrets.filter(({ length }) => length >= LEAST_KEY_CHARS));
    this.#real = patternOf(secrets.filter(({ length }) => length >= REAL_KEY_CHARS));
  }

  error(text: string): string {
    return text.replace(this.#any, MASK);
  }

  /** For a successful response's whole body, or whole lines of its stream. */
  reply(text: string, isStream: boolean): string {
    if (text.search(this.#any) < 0) return text;
    const mask = (part: string): string =>
      /"error"\s*:\s*[{"]|"(?:type|object)"\s*:\s*"error"|^data:\s*[^\s{]/.test(part)
        ? this.error(part)
        : part.replace(this.#real, MASK);
    return isStream ? text.replace(/[^\r\n]+/g, mask) : mask(text);
  }
}

function patternOf(secrets: string[]): RegExp {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((secret) => secret.replace(/\W/gu, spellingsOf)).join("|") || "(?!)", "g");
}

/** Encoders differ in what they escape: PHP's writes "/" as `\/`, Gson "=" as `\u003d`, and .NET "+" as `\u002B`. */
function spellingsOf(char: string): string {
  const unicode = char.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const percent = Buffer.from(char).toString("hex").replace(/../g, "%$&");
  const coded = [unicode, percent].flatMap((code) => [code, code.replace(/[a-f]/g, (digit) => digit.toUpperCase())]);
  const spellings = new Set([...coded, char === "/" ? "\\/" : JSON.stringify(char).slice(1, -1), char]);
  return `(?:${[...spellings].map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|")})`;
}
