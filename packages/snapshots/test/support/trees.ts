// Shares no code with the package, so that it can judge it.
import { createHash } from "node:crypto";
import * as fs from "node:fs";

/** Paths here have one character a byte. */
const at = (root: string, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);

/** Each path under `root`, with its type, mode and contents. */
export function describeTree(root: string, folder = "", found: Record<string, string> = {}): Record<string, string> {
  for (const name of fs.readdirSync(at(root, folder), "latin1").sort()) {
    const path = folder + name;
    const stats = fs.lstatSync(at(root, path));
    const mode = stats.mode.toString(8);
    if (stats.isSymbolicLink()) found[path] = `link ${fs.readlinkSync(at(root, path), "hex")}`;
    else if (!stats.isFile()) found[path] = mode;
    else
      found[path] = `${mode} ${createHash("md5")
        .update(fs.readFileSync(at(root, path)))
        .digest("hex")}`;
    if (stats.isDirectory()) describeTree(root, `${path}/`, found);
  }
  return found;
}

/** Gives whole numbers below a bound. */
export type Random = (bound: number) => number;

export function seeded(seed: number): Random {
  let count = 0;
  return (bound) => createHash("md5").update(`${seed} ${count++}`).digest().readUInt32BE() % bound;
}

const NAMES = [
  "a",
  "b",
  "c",
  "a.b",
  "-r",
  "two words",
  "new\nline",
  'q"\\',
  "\xc3\xa9",
  "e\xcc\x81",
  "\xff\xfe",
  "...",
  "*",
];

/** One random change of the kinds that a shell makes. */
export function mutate(root: string, random: Random): void {
  const pick = <T>(items: readonly T[]): T => items[random(items.length)] as T;
  const tree = Object.entries(describeTree(root));
  const ofType = (prefix: string) => tree.filter(([, what]) => what.startsWith(prefix)).map(([path]) => path);
  const [files, folders] = [ofType("10"), ofType("4")];
  const fresh = pick(["", ...folders.map((path) => `${path}/`)]) + pick(NAMES);
  const cleared = (): Buffer => {
    remove(root, fresh);
    return at(root, fresh);
  };
  const contents = (): Buffer | string =>
    pick([
      () => "",
      () => Array.from({ length: random(30) }, () => pick(["x\n", "y\r\n", "é\n", "-- z\n", "\n", "w"])).join(""),
      () => Buffer.from(Array.from({ length: random(200) }, () => random(256))),
      () => (random(8) === 0 ? Buffer.alloc(2 ** 20 + random(3) - 1, random(256)) : `${random(1000)}\n`),
    ])();
  const [file, any] = [pick(files) as string | undefined, pick(tree)?.[0] as string | undefined];
  const isApart = (path: string) => !`${fresh}/`.startsWith(`${path}/`) && !path.startsWith(`${fresh}/`);
  pick<() => unknown>([
    () => fs.writeFileSync(cleared(), contents()),
    () => fs.writeFileSync(cleared(), contents()),
    () => fs.mkdirSync(cleared()),
    () => fs.mkdirSync(cleared()),
    () => fs.symlinkSync(Buffer.from(pick(["..", "nowhere", ...NAMES]), "latin1"), cleared()),
    () => file && fs.writeFileSync(at(root, file), contents()),
    () => file && fs.appendFileSync(at(root, file), "more\n"),
    () => file && fs.chmodSync(at(root, file), pick([0o600, 0o644, 0o755, 0o666, 0o2750])),
    () => folders.length > 0 && fs.chmodSync(at(root, pick(folders)), pick([0o700, 0o755, 0o1777])),
    () => any && random(2) === 0 && remove(root, any),
    () => any && isApart(any) && fs.renameSync(at(root, any), cleared()),
    () => {
      if (!file) return;
      // The same size and the same time of modification.
      const { size, atime, mtime } = fs.statSync(at(root, file));
      fs.writeFileSync(at(root, file), Buffer.alloc(size, random(256)));
      fs.utimesSync(at(root, file), atime, mtime);
    },
  ])();
}

/** `rmSync` mistakes names that are not UTF-8, and links that lead nowhere. */
function remove(root: string, path: string): void {
  const stats = fs.lstatSync(at(root, path), { throwIfNoEntry: false });
  if (!stats) return;
  if (!stats.isDirectory()) return fs.unlinkSync(at(root, path));
  for (const name of fs.readdirSync(at(root, path), "latin1")) remove(root, `${path}/${name}`);
  fs.rmdirSync(at(root, path));
}
