const MASK = "[redacted]";
/** A shorter key is a placeholder, such as "ollama", that a model may have reason to write. */
const REAL_KEY_CHARS = 16;
/** Masking anything shorter would mangle the message around it. */
const LEAST_KEY_CHARS = 4;

/** Takes the host's credentials out of what a provider sends back. */
export class Redactor {
  readonly #secrets: string[];

  constructor(secrets: string[]) {
    const spellings = secrets
      .filter((secret) => secret.length >= LEAST_KEY_CHARS)
      .flatMap((secret) => {
        const escaped = JSON.stringify(secret).slice(1, -1);
        return [secret, escaped, escaped.replaceAll("/", "\\/"), encodeURIComponent(secret)];
      });
    this.#secrets = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }

  error(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }

  /** For a successful response's whole body, or whole lines of its stream. */
  reply(text: string, isStream: boolean): string {
    if (!this.#secrets.some((secret) => text.includes(secret))) return text;
    const mask = (part: string): string =>
      /"error"\s*:\s*[{"]|"(?:type|object)"\s*:\s*"error"|^data:\s*[^\s{]/.test(part)
        ? this.error(part)
        : this.#secrets.reduce((all, key) => (key.length < REAL_KEY_CHARS ? all : all.replaceAll(key, MASK)), part);
    return isStream ? text.replace(/[^\r\n]+/g, mask) : mask(text);
  }
}
