// Turns the table of toolchains into the variables and settings files of one sandbox.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Notice } from "../notices.ts";
import type { Proxy } from "./settings.ts";
import { TOOLCHAINS } from "./table.ts";
import type { User } from "./user.ts";

interface Situation {
  /** Undefined without isolation, where commands can use any folder. */
  writable: readonly string[] | undefined;
  isOffline: boolean;
  proxy: Proxy | undefined;
}

export function toolchainVariables(user: User, { writable, isOffline, proxy }: Situation): Record<string, string> {
  const found: Record<string, string> = {};
  for (const { variables, places, env, offline } of Object.values(TOOLCHAINS)) {
    Object.assign(found, writable && env?.(user, proxy), isOffline && offline);
    for (const [name, value = ""] of Object.entries(user.env)) {
      const isUsable = places?.test(name) && (!writable || isWithinAny(resolve(user.workspace, value), writable));
      const shown = isUsable ? value : variables?.test(name) && user.shown(name.split(/[:_]/).at(-1) ?? "", value);
      if (shown && !shown.includes("${")) found[name] = shown;
    }
  }
  return found;
}

/** Gives a notice for each toolchain whose settings cannot be read. */
export async function writeToolchainFiles(
  user: User,
  scratchHome: string,
  proxy: Proxy | undefined,
): Promise<Notice[]> {
  const notices: Notice[] = [];
  for (const [name, { files }] of Object.entries(TOOLCHAINS)) {
    try {
      for (const [path, text] of Object.entries((await files?.(user, proxy)) ?? {})) {
        if (!text) continue;
        mkdirSync(dirname(join(scratchHome, path)), { recursive: true });
        writeFileSync(join(scratchHome, path), text);
      }
    } catch (error) {
      // The further lines of a parser's message quote the file, which may hold a secret.
      notices.push({ message: `Commands do not get your settings for ${name}: ${messageOf(error).split("\n")[0]}` });
    }
  }
  return notices;
}

/** The addresses in the variables and settings that commands get. */
export async function shownAddresses(user: User): Promise<string[]> {
  toolchainVariables(user, { writable: [], isOffline: false, proxy: undefined });
  await Promise.allSettled(Object.values(TOOLCHAINS).map(async ({ files }) => await files?.(user, undefined)));
  return user.addresses;
}

/** The proxy that these variables name, for programs that do not read them. */
export function proxyIn(env: Record<string, string>): Proxy | undefined {
  const url = URL.parse(env.https_proxy ?? env.HTTPS_PROXY ?? "");
  if (url?.protocol !== "http:") return undefined;
  const direct = (env.no_proxy ?? env.NO_PROXY ?? "localhost,127.0.0.1").match(/[\w.*:-]+/g) ?? [];
  return { host: url.hostname, port: url.port || "80", direct: direct.join("|").replace(/(^|\|)\./g, "$1*.") };
}
