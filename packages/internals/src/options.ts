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
