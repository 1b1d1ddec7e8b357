// Any part of an address may be a login, so a cache's record is shown only if its address tells commands nothing new.
import { hash } from "node:crypto";
import { attempt } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import { isWithinAny, readSmallFile } from "@fairlead/internals/host-files";
import { runFind } from "../find.ts";
import { inFolderOf } from "../git/guard/host-writes.ts";

/** It has no place for a login. The public registries are of this kind. */
const BARE = /^https?:\/\/[^/@?#]+(\/simple)?\/?$/;
/** Or the checksum that yarn puts after one. */
const ADDRESS = /https?:\/\/[^\s"'<>,|#{}()\\]+|(?<=#)[\da-f]{40}/g;
/** A Python package's name and version, in a list of requirements or in a lockfile. */
const PINNED = /^(?:name = ")?([\w.-]+)(?:\[[^\]\n]*\])?(?: ?== ?|"\r?\nversion = ")([\w.+!]+)/gm;
const FIND_NAMERS = String.raw`find . -maxdepth 5 \( -name .git -o -name node_modules -o -name site-packages -o -name target \) -prune -o -type f \( \
  -name '*.lock' -o -name '*-lock.*' -o -name npm-shrinkwrap.json -o -name package.json -o -name .npmrc -o -name '.yarnrc*' \
  -o -name pnpm-workspace.yaml -o -name '*.toml' -o -name '*requirements*' -o -name '*.gradle*' \) -print0`;
const MAX_NAMER_BYTES = 64 * 1024 * 1024;

export function isBare(address: string): boolean {
  return BARE.test(address);
}

/** The same for an address and for the name of a folder that a tool makes from it. */
export function markOf(address: string): string {
  const plain = (attempt(() => decodeURIComponent(address)) ?? address).replace(/#.*/, "");
  return hash("sha1", plain.match(/[A-Za-z\d]+/g)?.join("+") ?? "", "base64");
}

/** The marks of the addresses that commands can read: in the user's `settings`, and in the project's own and its lockfiles. */
export async function namedAddresses(
  workspace: string,
  settings: readonly string[],
  hidden: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const addresses = new Set(settings);
  for (const name of (await runFind(FIND_NAMERS, [], workspace, signal)).toString("latin1").split("\0")) {
    const path = fromText(workspace) + name.slice(1);
    if (!name || isWithinAny(toText(path), hidden)) continue;
    attempt(() =>
      inFolderOf(path, (entry) => {
        const text = String(readSmallFile(entry, MAX_NAMER_BYTES));
        for (const [address] of text.matchAll(ADDRESS)) addresses.add(address);
        for (const [, pinned, version] of text.matchAll(PINNED)) addresses.add(`${pinned}-${version}`.toLowerCase());
      }),
    );
  }
  const known = new Set(addresses);
  for (const address of addresses) {
    // The start of a known address tells nothing new either.
    const plain = address.replace(/\/\/[^/]*@/, "//");
    for (const { index } of plain.matchAll(/(?<![:/])\/|$/g)) known.add(plain.slice(0, index));
  }
  return new Set([...known].map(markOf));
}
