// npm and pip record in their caches how they asked for a page, at times with the user's login. A layer over the cache
// covers each such record.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hostProgram, readSmallText } from "@fairlead/internals/host-files";

const MAX_LIST_BYTES = 64 * 1024 * 1024;

export interface Logins {
  /** For `grep -E`. */
  pattern: string;
  /** Without it, commands see an empty record. */
  clean?(this: void, record: string): string;
}

/** Writes the covers into `layer`, and says whether there are any. Rejects if the cache cannot be searched. */
export async function coverLogins(
  cache: string,
  { pattern, clean }: Logins,
  { layer, writable }: { layer: string; writable: readonly string[] },
): Promise<boolean> {
  const args = ["-rlsZE", "--exclude=*.body", "-e", pattern, "."];
  const options = { cwd: cache, env: { LC_ALL: "C" }, maxBuffer: MAX_LIST_BYTES };
  const list = await new Promise<string>((resolve, reject) =>
    execFile(hostProgram("grep", writable) ?? "/bin/grep", args, options, (error, found, complaint) =>
      // It also fails for no match, and silently for a file that commands cannot read either.
      error && (typeof error.code !== "number" || complaint) ? reject(new Error("grep failed")) : resolve(found),
    ),
  );
  for (const name of list.split("\0").filter(Boolean)) {
    mkdirSync(dirname(join(layer, name)), { recursive: true });
    writeFileSync(join(layer, name), clean?.(readSmallText(join(cache, name))) ?? "");
  }
  return list !== "";
}

export const NPM_LOGINS: Logins = {
  pattern: '"authorization":|://[^/"]*@',
  // Each line is a checksum and an entry. Without the login, it answers a command that has none.
  clean: (record) =>
    record.replace(/^.*?\t(.*)$|^.+$/gm, (_line, entry: string | undefined = "") => {
      const json = entry
        .replace(/,"authorization":"(\\.|[^"\\])*"|"authorization":"(\\.|[^"\\])*",?/g, "")
        .replace(/:\/\/[^/"]*@/g, "://");
      return `${hash("sha1", json)}\t${json}`;
    }),
};

/** A header's name in MessagePack, and a value that is not nil. */
export const PIP_LOGINS: Logins = { pattern: "[Aa]uthorization.{1,3}(Basic|Bearer) " };
