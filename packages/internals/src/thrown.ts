export function messageOf(thrown: unknown): string {
  // Node reports a failed connection to a name with several addresses this way, with no message of its own.
  if (thrown instanceof AggregateError && !thrown.message && thrown.errors.length > 0)
    return messageOf(thrown.errors[0]);
  // Errors from another realm, and plain copies of errors, are no instances of ours.
  if (typeof thrown === "object" && thrown !== null && "message" in thrown && typeof thrown.message === "string")
    return thrown.message;
  try {
    return String(thrown);
  } catch {
    return "A value with no text was thrown";
  }
}

/** The `code` of an error, such as "ENOENT", if it has one. */
export function codeOf(thrown: unknown): unknown {
  return (thrown as { code?: unknown } | null | undefined)?.code;
}

/** For questions to the system where any failure means "no". */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
