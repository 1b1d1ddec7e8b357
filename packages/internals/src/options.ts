interface Issues {
  issues: readonly { path: readonly PropertyKey[]; message: string }[];
}

/** A zod error on one line, with each bad field named. `place` goes before the fields' own paths. */
export function describeIssues({ issues }: Issues, ...place: string[]): string {
  return issues
    .map(({ path, message }) => [[...place, ...path].map(String).join("."), message].filter(Boolean).join(": "))
    .join("; ");
}

/** Other unknown options are ignored, but a misspelt limit would silently limit nothing. */
export function describeUnknownLimit(options: object, known: readonly string[]): string | undefined {
  const name = Object.keys(options).find((key) => /^(max[A-Z_]|limits$)/.test(key) && !known.includes(key));
  return name && `${name} is not an option; the limits are ${known.join(", ")}`;
}

/** Each package bundles its own copy of this file, so the symbol is a shared one. */
const BESIDE = Symbol.for("fairlead.besideOptions");

/**
 * Joins options with fields that are no options, for a callback that may spread the whole into a call. The callee can
 * then tell those fields from misspelt options, through `fieldsBesideOptions`.
 */
export function withFields<Options extends object, Fields extends object>(
  options: Options,
  fields: Fields,
): Options & Fields {
  return { ...options, ...fields, [BESIDE]: Object.keys(fields) };
}

export function fieldsBesideOptions(options: object): string[] {
  return (options as { [BESIDE]?: string[] })[BESIDE] ?? [];
}
