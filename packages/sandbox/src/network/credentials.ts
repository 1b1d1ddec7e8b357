// Secrets that commands can use but not read. A command has a stand-in, and the real value is put in on the way out.
import { hash } from "node:crypto";
import type { EnvironmentOptions } from "../environment.ts";
import { invalid } from "../errors.ts";
import type { Labels } from "../notices.ts";
import { LEAST_SECRET_CHARS } from "../secrets.ts";
import { type HostRule, parseHostRule } from "./allowlist.ts";

export interface SecretGrant {
  name: string;
  hosts: HostRule[];
}

export interface Credential extends SecretGrant {
  value: string;
  /** The same in every sandbox, so that a file or a recording that holds it stays good. */
  standIn: string;
  /** Puts the stand-in into a setting of the user's that holds the value, or names its variable. */
  disguise(this: void, setting: string): string;
  /** Whether a setting is the stand-in, as it is or as the password of Basic authentication. */
  isStandIn(this: void, setting: string): boolean;
}

/** No message repeats an entry, since a user may have put the value in it. */
export function parseSecrets(
  { secrets = [], env, passEnv = [] }: EnvironmentOptions & { secrets?: readonly string[] },
  labels: Labels,
): SecretGrant[] {
  const entries = secrets.map((text) => {
    const [, name, list = ""] = /^([A-Za-z_]\w*)=(.+)$/.exec(text) ?? [];
    const hosts = list.split(",").map((host) => parseHostRule(host.trim()));
    // A bare word is far more likely to be the value than a host, and hosts are shown to the model.
    const isHost = (rule: HostRule | undefined): rule is HostRule =>
      rule !== undefined && (rule.port !== undefined || /[.:]/.test(rule.host));
    if (name && hosts.every(isHost) && !list.includes(env?.[name] || process.env[name] || "\0")) return { name, hosts };
    throw invalid(`Give ${labels.secrets} as NAME=HOST[:PORT][,HOST…], and the value in the variable NAME`);
  });
  const passed = entries.find(({ name }) => passEnv.includes(name));
  if (passed)
    throw invalid(
      `${labels.passEnv} ${passed.name} would give commands the value: leave that out, or ${labels.secrets}`,
    );
  const byName = [...Map.groupBy(entries, ({ name }) => name)];
  return byName.map(([name, own]) => ({ name, hosts: own.flatMap(({ hosts }) => hosts).flatMap(withLoopbackAddress) }));
}

export function readCredentials(
  grants: readonly SecretGrant[],
  { env }: EnvironmentOptions,
  labels: Labels,
): Credential[] {
  return grants.map(({ name, hosts }): Credential => {
    const value = (env?.[name] ?? process.env[name] ?? "").trim();
    const refuse = (problem: string): never => {
      throw invalid(`${labels.secrets} ${name}: ${problem}`);
    };
    if (value === "") refuse("that variable is not set");
    if (value.length < LEAST_SECRET_CHARS || /\p{Cc}/u.test(value))
      refuse(`the value must be one line of ${LEAST_SECRET_CHARS} characters or more`);
    const standIn = `fairlead_secret_${hash("sha256", name).slice(0, 24)}`;
    const userOf = (setting: string, password: string): string | undefined => {
      const pair = Buffer.from(setting, "base64").toString();
      return pair.endsWith(`:${password}`) ? pair.slice(0, -password.length) : undefined;
    };
    return {
      name,
      value,
      standIn,
      hosts,
      disguise(setting) {
        const user = userOf(setting, value);
        if (user !== undefined) return Buffer.from(user + standIn).toString("base64");
        return setting
          .replace(new RegExp(`\\$\\{(env\\.)?${name}(\\?|:?-[^}]*)?\\}`, "g"), standIn)
          .replaceAll(value, standIn)
          .replaceAll(encodeURIComponent(value), standIn);
      },
      isStandIn: (setting) => setting === standIn || userOf(setting, standIn) !== undefined,
    };
  });
}

/** Inside, `localhost` is the sandbox's own, and only a granted address leads to the host's port. */
function withLoopbackAddress(rule: HostRule): HostRule[] {
  return rule.host === "localhost" && !rule.isWildcard ? [rule, { ...rule, host: "127.0.0.1" }] : [rule];
}

/** Git sends no variable by itself, so each host gets a helper that answers with the stand-in. */
export function gitCredentials(credentials: readonly Credential[]): { key: string; value: string }[] {
  return credentials.flatMap(({ standIn, hosts }) =>
    hosts.flatMap(({ host, isWildcard, port }) => {
      const place = `${isWildcard ? "*." : ""}${host.includes(":") ? `[${host}]` : host}${port ? `:${port}` : ""}`;
      return ["https", "http"].flatMap((scheme) => [
        { key: `credential.${scheme}://${place}.username`, value: "x-access-token" },
        { key: `credential.${scheme}://${place}.helper`, value: `!f() { echo password=${standIn}; }; f` },
      ]);
    }),
  );
}
