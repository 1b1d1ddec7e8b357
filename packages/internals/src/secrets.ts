/** Whether a variable, header or query parameter of this name is likely to hold a secret. */
export function isSecretName(name: string): boolean {
  return (
    /auth|key|token|secret|cookie|sig|pass|credential|(^|_)(pat|pwd|dsn|jwt|webhook)($|_)/i.test(name) && name !== "PWD"
  );
}
