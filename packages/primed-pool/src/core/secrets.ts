import { inspect } from "node:util";
import { amend, type DecisionError } from "../errors.ts";

/** A shorter key is a placeholder, and masking it would mangle the message. */
const LEAST_SECRET_LENGTH = 8;

export type Mask = (error: DecisionError) => DecisionError;

/** Takes the secrets out of an error's message, and drops a cause that holds one. */
export function maskOf(secrets: readonly (string | null | undefined)[] = []): Mask {
  const spellings = secrets
    .map((secret) => secret?.trim() ?? "")
    .filter(({ length }) => length >= LEAST_SECRET_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  return (error) => {
    const message = spellings.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), error.message);
    const isUsers = error.reason === "aborted" || error.reason === "admission";
    const cause = isUsers || error.cause === undefined ? "" : inspect(error.cause, { depth: 8, maxStringLength: null });
    const isClean = message === error.message && !spellings.some((secret) => cause.includes(secret));
    return isClean ? error : amend(error, { message, cause: isUsers ? error.cause : undefined });
  };
}
