// What differs between releases of dsh. It will not load a session again if the log has an event that it does not know,
// so the plugin writes nothing in a release that it does not know.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { attempt } from "@fairlead/internals";
import { z } from "zod";
import type { Agent, LogEvent } from "./dsh.ts";

const KNOWN_RELEASES = /^0\.1\.[0-5]($|[-+])/;
const NEWEST_LOG_FORMAT = 3;

/** Looks from the running program, since a profile may hold other copies of dsh's packages. A bundled dsh has no version to find. */
export function refuseUnknownRelease(): void {
  const manifest = attempt((): unknown =>
    createRequire(realpathSync(process.argv[1] ?? ""))("@deepseek-ai/dsh-session/package.json"),
  );
  const version = z.object({ version: z.string() }).safeParse(manifest).data?.version;
  if (version !== undefined && !KNOWN_RELEASES.test(version)) throw unknown(`dsh ${version}`);
}

/** The type of the event that ends a nested call. The one that begins it adds `-start`. */
export function dispatchEventOf({ session }: Agent): string {
  const { version } = session.header;
  if (version > NEWEST_LOG_FORMAT) throw unknown(`version ${version} of dsh's log`);
  return version < 3 ? "tool/code-dispatch" : "tool/ptc-dispatch";
}

export function eventsOf({ session }: Agent): readonly LogEvent[] {
  return session.snapshotEvents?.() ?? session.events ?? [];
}

function unknown(what: string): Error {
  return new Error(
    `@fairlead/dsh-plugin works with dsh 0.1.0 to 0.1.5, and could damage sessions in ${what}. Upgrade the plugin, or remove it from the profile`,
  );
}
