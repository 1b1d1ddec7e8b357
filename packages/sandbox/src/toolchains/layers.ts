// Which file shows, where several layers of a cache have one of the same name: the user's own, but of an index the latest.
import { chmodSync, linkSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "@fairlead/internals";
import { fromText } from "@fairlead/internals/byte-paths";
import { inFolderOf } from "../git/guard/host-writes.ts";
import { removeAttribute } from "../libc.ts";
import { canonical } from "../paths.ts";

/** Of a cache. */
export interface Indexes {
  /** Its files that change as packages are added. All others are written once. */
  index?: RegExp;
  /** When the tool last learnt what an index says, if the time of the file does not tell. */
  learntAt?(this: void, path: string): number | undefined;
  /** The file into which the tool may have moved this index. */
  packedIn?(this: void, name: string): string;
  /** Its files that list all packages. The project's stay, to be joined with the user's. */
  catalogue?: RegExp;
}

const statOf = (top: string, name: string): Stats | undefined =>
  attempt(() => lstatSync(join(top, name), { throwIfNoEntry: false }));
const namesIn = (top: string, way: string): string[] =>
  attempt(() => readdirSync(join(top, way)).map((name) => join(way, name))) ?? [];

function timeOf(top: string, name: string, { learntAt, packedIn }: Indexes): number {
  const stats = statOf(top, name) ?? (packedIn && statOf(top, packedIn(name)));
  return stats ? (learntAt?.(join(top, name)) ?? stats.mtimeMs) : -Infinity;
}

/**
 * Lets the user's `own` folder show through again, wherever commands have changed or removed something of it. While the
 * layer `isMounted`, folders stay: nothing could be made in a removed one for as long as a file below it is open.
 */
export function giveWay(kept: string, own: string, indexes: Indexes & { isMounted?: true }, way = ""): void {
  for (const name of namesIn(kept, way)) {
    const [theirs, ours] = [statOf(own, name), statOf(kept, name)];
    if (!ours || (ours.isFile() && indexes.catalogue?.test(name))) continue;
    if (ours.isDirectory() && theirs?.isDirectory()) {
      chmodSync(join(kept, name), theirs.mode | 0o700);
      removeAttribute(join(kept, name), "user.overlay.opaque");
      giveWay(kept, own, indexes, name);
      if (!indexes.isMounted) attempt(() => rmdirSync(join(kept, name)));
      continue;
    }
    // An overlay marks a removed file with a device.
    const isIndex =
      indexes.index?.test(name) && (theirs ? ours.isFile() : indexes.packedIn && !ours.isCharacterDevice());
    if (isIndex ? timeOf(kept, name, indexes) <= timeOf(own, name, indexes) : theirs || ours.isCharacterDevice())
      attempt(() => rmSync(join(kept, name), { recursive: true }));
  }
}

interface Stack extends Indexes {
  /** From the top down: the sandbox's own layer, one that is still empty, and those of the project's other slots. */
  source: string;
  latest: string;
  others: readonly string[];
  /** The user's folders. */
  from: readonly string[];
}

/** Other slots may be in use, and then cannot give way. So a file that they would hide is linked into a layer above them. */
export function raiseLatest(stack: Stack, mirrors: readonly string[]): void {
  const { source, latest, others, from, index, catalogue } = stack;
  function visit(way: string, layers: readonly string[]): void {
    const names = layers.flatMap((top) => (others.includes(top) ? namesIn(top, way) : []));
    for (const name of new Set(names)) {
      const found = layers.map((top) => ({ top, stats: statOf(top, name) }));
      const folders = found.flatMap(({ top, stats }) => (stats?.isDirectory() ? top : []));
      if (folders.length > 1) visit(name, folders);
      const files = found.flatMap(({ top, stats }) => (stats?.isFile() ? top : []));
      if (files.length < 2 || catalogue?.test(name)) continue;

      const times = files.map((top) => (index?.test(name) ? timeOf(top, name, stack) : 0));
      const winner = files[times.indexOf(Math.max(...times))] ?? source;
      const shown = from.includes(winner) ? mirrors.find((mirror) => statOf(mirror, name)) : winner;
      if (!shown || shown === files.find((top) => !from.includes(top))) continue;
      attempt(() => {
        mkdirSync(dirname(join(latest, name)), { recursive: true });
        rmSync(join(latest, name), { force: true });
        inFolderOf(fromText(join(canonical(shown), name)), (entry) => linkSync(entry, join(latest, name)));
        if (files.includes(source)) rmSync(join(source, name));
      });
    }
  }
  visit("", [...from, source, ...others]);
}
