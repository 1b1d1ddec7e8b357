const OVERFLOW = new RegExp(
  [
    "context[ _-]?(?:length|window|size|limit|overflow)",
    "n_ctx|max_model_len|trying to keep the first",
    "(?:prompt|input|conversation|request|payload)(?:[ _](?!image)[a-z]+){0,3}[ _]too[ _](?:long|large|big)",
    "tokens\\W+max_new_tokens|\\d+ tokens\\W+(?:which is )?too (?:long|large)",
    "too many (?:input )?tokens|tokens? (?:count|limit)[^.]*exceed|exceed[^.]*token limit",
    "maximum (?:allowed )?(?:prompt|input) length|prompt exceeds|reduce the length|range of input length",
  ].join("|"),
  "i",
);
/** A limit on tokens per minute is lifted by waiting, unless this one request is over it. */
const RATE_LIMIT = /^(?!.*request too large).*(?:rate.?limit|per minute|please wait|throttl|\b429\b)/is;
const NAMED_WINDOW = /(?:context (?:length|window|size)(?: is| of)?(?: only)?|n_ctx|tokens >)[ :=("]+(\d{4,8})\b/i;

/** Whether a provider's error says that the request is more than the model can take. */
export function saysOverflow(message: string): boolean {
  return OVERFLOW.test(message) && !saysRateLimit(message);
}

export function saysRateLimit(message: string): boolean {
  return RATE_LIMIT.test(message);
}

/** The model's window in tokens, if such an error gives it. */
export function windowNamedIn(message: string): number | undefined {
  const tokens = NAMED_WINDOW.exec(message)?.[1];
  return tokens === undefined ? undefined : Number(tokens);
}
