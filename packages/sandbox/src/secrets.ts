// Commands may be handed a secret. Its value is masked in what tools say, before a journal or a provider gets that.
import { isPlain, isSecretName, messageOf } from "@fairlead/internals";
import type { Tool } from "@fairlead/tool-stream";
import type { EnvironmentOptions } from "./environment.ts";

/** Masking a shorter value, such as "true", would garble ordinary output. */
export const LEAST_SECRET_CHARS = 6;
/** For one line of a value that has several. */
const LEAST_LINE_CHARS = 16;
/** These name where a secret is, or who has it. */
const NO_SECRET = /(^|_)(sock|path|file|dir|home|author|user(name)?)($|_(name|email|date)$)/i;

export interface Secret {
  value: string;
  mask: string;
}

/** Each spelling of each secret among the variables that these options hand on, and `credentials`. The longest comes first. */
export function secretsAmong(
  { passEnv = [], env = {} }: EnvironmentOptions,
  credentials: readonly { name: string; value: string }[] = [],
): Secret[] {
  const variables = [...passEnv.map((name) => [name, process.env[name]] as const), ...Object.entries(env)];
  const isSecret = (name: string): boolean =>
    credentials.some((one) => one.name === name) || (isSecretName(name) && !NO_SECRET.test(name));
  return [...variables, ...credentials.map(({ name, value }) => [name, value] as const)]
    .flatMap(([name, value = ""]) => {
      const whole = isSecret(name) ? value.trim() : "";
      const lines = whole.split(/\r?\n/).filter(({ length }) => length >= LEAST_LINE_CHARS);
      const spellings = [...spellingsOf(whole), ...credentialsIn(value), ...lines];
      return [...new Set(spellings)].map((spelling) => ({ value: spelling, mask: `[secret $${name}]` }));
    })
    .filter(({ value }) => value.length >= LEAST_SECRET_CHARS)
    .sort((a, b) => b.value.length - a.value.length);
}

/** As programs and servers commonly echo a value: in JSON, in HTML, in a URL, and in a URL within a redirect's URL. */
export function spellingsOf(value: string): Set<string> {
  const hex = (letter: string, digits: number): string => letter.charCodeAt(0).toString(16).padStart(digits, "0");
  const [json, url] = [JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
  const strict = url.replace(/[!'()*]/g, (letter) => `%${hex(letter, 2).toUpperCase()}`);
  const form = new URLSearchParams({ "": value }).toString().slice(1);
  const urls = [url, strict, form, strict.replaceAll("%2F", "/"), encodeURI(value)];
  return new Set([
    value,
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[&<>]/g, (letter) => `\\u${hex(letter, 4)}`),
    json.replace(/[&<>+']/g, (letter) => `\\u${hex(letter, 4).toUpperCase()}`),
    value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
    ...[...urls, ...urls.map(encodeURIComponent)].flatMap((one) => [
      one,
      one.replace(/%(25)?../g, (code) => code.toLowerCase()),
    ]),
  ]);
}

/** Those in a URL or a connection string, whatever the variable is called. */
function credentialsIn(value: string): string[] {
  const { username = "", password = "" } = URL.parse(value) ?? {};
  const fields = Array.from(value.matchAll(/(\w+)=([^;&\s]+)/g), ([, key = "", text = ""]) =>
    isSecretName(key) ? text : "",
  );
  return [password, password || username.length < LEAST_LINE_CHARS ? "" : username, ...fields];
}

export function maskTool<Masked extends Tool<never>>(tool: Masked, secrets: readonly Secret[]): Masked {
  if (secrets.length === 0) return tool;
  const execute: Tool["execute"] = async (input, context) => {
    let held = "";
    // A secret may come in two pieces, so what could be the start of one waits for the next.
    const progress = (piece: string): void => {
      const text = maskText(held + piece, secrets);
      const end = text.length - Math.max(...secrets.map(({ value }) => overlap(text, value)));
      held = text.slice(end);
      if (end > 0) context.progress(text.slice(0, end));
    };
    try {
      return maskValue(await tool.execute(input, { ...context, progress } as never), secrets);
    } catch (error) {
      const message = maskText(messageOf(error), secrets);
      throw message === messageOf(error) ? error : new Error(message);
    } finally {
      if (held) context.progress(held);
    }
  };
  return { ...tool, execute };
}

function maskValue(value: unknown, secrets: readonly Secret[]): unknown {
  if (typeof value === "string") return maskText(value, secrets);
  if (Array.isArray(value)) return value.map((item) => maskValue(item, secrets));
  if (!isPlain(value)) return value;
  return {
    ...value,
    ...Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskValue(item, secrets)])),
  };
}

function maskText(text: string, secrets: readonly Secret[]): string {
  // Long output is cut at a note in brackets, perhaps in the middle of a secret.
  const parts = secrets
    .reduce((masked, { value, mask }) => masked.replaceAll(value, () => mask), text)
    .split(/(\n\[[^\n]*\](?:\n|$))/);
  for (let note = 1; note < parts.length; note += 2) {
    for (const { value, mask } of secrets) {
      const [before = "", , after = ""] = parts.slice(note - 1, note + 2);
      const [start, end] = [overlap(before, value), overlap(value, after)];
      if (start >= LEAST_SECRET_CHARS) parts[note - 1] = before.slice(0, -start) + mask;
      if (end >= LEAST_SECRET_CHARS) parts[note + 1] = mask + after.slice(end);
    }
  }
  return parts.join("");
}

/** The length of the longest end of `first` that `second` starts with. */
export function overlap(first: string, second: string): number {
  let length = Math.min(first.length, second.length);
  while (length > 0 && !first.endsWith(second.slice(0, length))) length--;
  return length;
}
