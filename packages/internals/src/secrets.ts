/** Whether a variable, header or query parameter of this name is likely to hold a secret. */
export function isSecretName(name: string): boolean {
  return (
    /auth|key|token|secret|cookie|sig|pass|credential|(^|_)(pat|pwd|dsn|jwt|webhook)($|_)/i.test(name) && name !== "PWD"
  );
}

/** The values of those headers or query parameters that are likely to be secret, without their scheme. */
export function secretsAmong(fields: readonly (readonly [string, string])[]): string[] {
  return fields.flatMap(([name, value]) => (isSecretName(name) ? value.replace(/^(?:Bearer|Basic) /i, "") : []));
}
