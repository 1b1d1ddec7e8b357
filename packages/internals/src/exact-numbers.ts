// JSON's numbers have any length, and `JSON.parse` rounds them without a word. Everything that notices this is here.

/** A number kept as it was written. `JSON.stringify` writes its digits again. */
interface RawNumber {
  readonly rawJSON: string;
}

const json = JSON as JSON & { rawJSON(text: string): RawNumber; isRawJSON?(value: unknown): boolean };

const [QUOTE, BACKSLASH] = [0x22, 0x5c];
/** A literal of this length that has no exponent always fits. */
const SAFE_CHARS = 15;
/** It takes this many digits to name every double, so other languages print as many. */
const DOUBLE_DIGITS = 17;
/** In a longer text it is quicker to skip the strings. */
const SAMPLED_CHARS = 16 * 1024;
/** Below this, doubles are less than 2e-7 apart. */
const SMALL_INTEGER = 2 ** 30;
const LITERAL = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/**
 * Whether parsing loses nothing: the number is printed with the same value again, or the literal is a float that
 * claims no more precision than a double has.
 */
function isExact(literal: string): boolean {
  const value = Number(literal);
  const printed = String(value);
  if (printed === literal) return true;
  if (!Number.isFinite(value)) return false;
  const { digits, place } = decimalOf(literal);
  const equals = (text: string): boolean => {
    const other = decimalOf(text);
    return other.digits === digits && (other.place === place || digits === "");
  };
  if (equals(printed)) return true;
  if (value === 0 || !/[.e]/i.test(literal)) return false;
  if (!Number.isInteger(value) && digits.length <= DOUBLE_DIGITS) return true;
  const mostDigits = Number.isInteger(value) ? DOUBLE_DIGITS : 100;
  return digits.length <= mostDigits && equals(value.toPrecision(digits.length));
}

/** The significant digits, and where the point stands among them. */
function decimalOf(literal: string): { digits: string; place: number } {
  const [, whole = "", fraction = "", exponent = "0"] = LITERAL.exec(literal) ?? [];
  const all = whole + fraction;
  const start = Math.max(all.search(/[1-9]/), 0);
  let end = all.length;
  while (end > start && all[end - 1] === "0") end--;
  return { digits: all.slice(start, end), place: whole.length - start + Number(exponent) };
}

/**
 * For what a model writes. 1234567890123456800 is printed the same again, yet its double is 1234567890123456768, and
 * a model that writes it has most likely copied it from something that rounded.
 */
function isExactFromModel(literal: string): boolean {
  return isExact(literal) && (/[.e]/i.test(literal) || BigInt(literal) === BigInt(Number(literal)));
}

/** Where the next number outside a string that fails `fits` starts and ends. Strings are skipped by a native search. */
function nextMisfit(text: string, from: number, fits: (literal: string) => boolean): [number, number] | undefined {
  if (from === 0 && text.length <= SAMPLED_CHARS && !mayHoldMisfit(text)) return undefined;
  for (let at = from; at < text.length; at++) {
    let char = text.charCodeAt(at);
    if (char === QUOTE) at = endOfString(text, at);
    else if (isDigit(char)) {
      const start = text[at - 1] === "-" ? at - 1 : at;
      let hasExponent = false;
      // Setting bit 5 turns "E" into "e". The characters from 0x2b to 0x2e are "+", ",", "-" and ".".
      do {
        char = text.charCodeAt(++at);
        hasExponent ||= (char | 0x20) === 0x65;
      } while (isDigit(char) || (char | 0x20) === 0x65 || (char >= 0x2b && char <= 0x2e && char !== 0x2c));
      if (hasExponent || at - start > SAFE_CHARS) {
        const literal = text.slice(start, at);
        if (LITERAL.test(literal) && !fits(literal)) return [start, at];
      }
      at--;
    }
  }
  return undefined;
}

/**
 * A misfit is long or has an exponent of three digits, so it has three digits in a row. It is enough to look at every
 * third character, and then at the digits around it. Most texts end here.
 */
function mayHoldMisfit(text: string): boolean {
  for (let at = 2; at < text.length; at += 3) {
    if (!isDigit(text.charCodeAt(at))) continue;
    let start = at;
    while (start > 0 && isDigitOrPoint(text.charCodeAt(start - 1))) start--;
    while (at + 1 < text.length && isDigitOrPoint(text.charCodeAt(at + 1))) at++;
    const length = at + 1 - start;
    if (length > SAFE_CHARS) return true;
    if (length < 3 || start < 2) continue;
    const sign = text[start - 1];
    if ((text.charCodeAt(start - (sign === "-" || sign === "+" ? 2 : 1)) | 0x20) === 0x65) return true;
  }
  return false;
}

function isDigitOrPoint(char: number): boolean {
  return isDigit(char) || char === 0x2e;
}

function isDigit(char: number): boolean {
  return char >= 0x30 && char <= 0x39;
}

/** The place of the quote that closes a JSON string. */
export function endOfString(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote;
  }
  return text.length;
}

/** The first number in JSON text that `JSON.parse` would change. */
export function inexactNumberIn(text: string, { isFromModel = false } = {}): string | undefined {
  const span = nextMisfit(text, 0, isFromModel ? isExactFromModel : isExact);
  return span && text.slice(...span);
}

/**
 * A quick proof that parsing `text` into `value` changed no number. A literal that is rounded to a small integer other
 * than 0 has seven noughts or nines in a row, of which its point leaves at least four together.
 */
export function isPlainlyExact(text: string, value: unknown): boolean {
  return hasOnlySmallIntegers(value) && !text.includes("0000") && !text.includes("9999");
}

function hasOnlySmallIntegers(value: unknown): boolean {
  if (typeof value === "number") return value !== 0 && Number.isInteger(value) && Math.abs(value) < SMALL_INTEGER;
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(hasOnlySmallIntegers);
  for (const key in value) if (!hasOnlySmallIntegers((value as Record<string, unknown>)[key])) return false;
  return true;
}

/** The same JSON text, with each such number as a string of its digits. */
export function quoteInexactNumbers(text: string): string {
  let [quoted, from] = ["", 0];
  for (let span = nextMisfit(text, 0, isExact); span; span = nextMisfit(text, from, isExact)) {
    quoted += `${text.slice(from, span[0])}"${text.slice(...span)}"`;
    from = span[1];
  }
  return quoted + text.slice(from);
}

/** False in older browsers, where `parseExactly` would round. */
export function hasRawNumbers(): boolean {
  return json.isRawJSON !== undefined;
}

/** `JSON.parse`, but each such number becomes a `JSON.rawJSON`. */
export function parseExactly(text: string): unknown {
  if (!nextMisfit(text, 0, isExact)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && !isExact(context.source) ? json.rawJSON(context.source) : value,
  );
}

export function isRawNumber(value: unknown): value is RawNumber {
  return typeof value === "object" && json.isRawJSON?.(value) === true;
}

/** A copy of parsed JSON with each raw number converted, by `Number` to round it or by `String` to keep its digits. */
export function convertRawNumbers(value: unknown, convert: (literal: string) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (isRawNumber(value)) return convert(value.rawJSON);
  if (Array.isArray(value)) return value.map((item) => convertRawNumbers(item, convert));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convertRawNumbers(item, convert)]));
}

/** The first raw number in a value, however deep or circular the value is. */
export function rawNumberIn(value: unknown): string | undefined {
  const holders = new Set([value]);
  for (const holder of holders) {
    if (isRawNumber(holder)) return holder.rawJSON;
    if (typeof holder !== "object" || holder === null) continue;
    for (const item of Object.values(holder)) if (typeof item === "object") holders.add(item);
  }
  return undefined;
}

const LONGEST_SHOWN = 80;

export function describeInexactNumber(literal: string): string {
  const shown = literal.length > LONGEST_SHOWN ? `${literal.slice(0, LONGEST_SHOWN)}…` : literal;
  return `the number ${shown} cannot be held exactly in a 64-bit float`;
}

/** What a model is told. Its own history may show the number rounded, so this repeats the digits. */
export function inexactCallResult(toolName: string, literal: string): string {
  return (
    `The call to "${toolName}" was not run: ${describeInexactNumber(literal)}. If the tool takes a string there, give ` +
    "those digits as a string. Shorten the number only if it is a measurement, and never if it is an id or an exact amount."
  );
}
