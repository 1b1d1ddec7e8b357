// Gradle lists what it has resolved in tables, each a B-tree from the hash of a key to an entry that has its time. Offline
// it takes an entry of any age, as for a snapshot or a dynamic version. So of each key the latest entry must show.
import { lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "@fairlead/internals";
import { readSmallText, subfolders } from "@fairlead/internals/host-files";
import { canonical } from "../paths.ts";
import { readKept } from "./kept.ts";

export const GRADLE_TABLE = /^metadata-2\.\d+\/[^/]+\.bin$/;
/** A block is its type, the size of its room, its content, and a count of all those bytes. It takes 9 more than its room. */
const [FREE_LIST, HEADER, INDEX, DATA] = [0x44, 0x55, 0x77, 0x33];
const MAX_LINKS = 512;
const [FREE_LIST_ROOM, HEADER_ROOM, INDEX_ROOM] = [16 + 12 * MAX_LINKS, 10, 12 + 24 * MAX_LINKS];
const HEADER_AT = FREE_LIST_ROOM + 9;
const NOWHERE = -1n;

/** Each entry is a whole block. */
type Table = Map<bigint, Buffer>;
/** `child` leads to the lower keys. */
type Link = [key: bigint, entry: bigint, child: bigint];

/** Gives the first of the `kept` layers the latest entries of all, and of the user's `mirrors`. */
export function joinGradleTables(kept: readonly string[], mirrors: readonly string[]): void {
  const layers = kept.map((layer) => canonical(layer));
  for (const name of new Set(layers.flatMap(tablesIn))) {
    const found = (some: readonly string[]): string[] =>
      some.map((layer) => join(canonical(layer), name)).filter(stampOf);
    const [own, ours, [users]] = [join(layers[0] ?? "", name), found(layers), found(mirrors)];
    const isAlone = ours.every((path) => path === own);
    // It says of which files the table was made, since large ones take a while to read.
    const note = `${own}.joined`;
    const beneath = [...ours.filter((path) => path !== own), ...found(mirrors)].map(stampOf);
    const stamps = (): string => [stampOf(own), ...beneath].join();
    if ((isAlone && !users) || readSmallText(note) === stamps()) continue;

    const joined = users ? attempt(() => parse(readKept(users))) : (new Map() as Table);
    const hasNews = joined && ours.map((path) => addLater(joined, path)).includes(true);
    attempt(() => mkdirSync(dirname(own)));
    if (!lstatSync(dirname(own)).isDirectory()) continue;
    for (const path of [own, note]) rmSync(path, { recursive: true, force: true });
    if (isAlone && !hasNews) continue;
    // In a format that we cannot read, the user's table counts.
    writeFileSync(own, joined ? serialize(joined) : readKept(users ?? ""), { flag: "wx" });
    writeFileSync(note, stamps(), { flag: "wx" });
  }
}

function tablesIn(layer: string): string[] {
  const namesIn = (folder: string): string[] => readdirSync(join(layer, folder)).map((name) => join(folder, name));
  return subfolders(layer)
    .flatMap((folder) => attempt(() => namesIn(folder)) ?? [])
    .filter((name) => GRADLE_TABLE.test(name));
}

function stampOf(path: string): string | undefined {
  const stats = attempt(() => lstatSync(path));
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** Whether the table at `path` had any such entry. One that commands have spoilt has none. */
function addLater(joined: Table, path: string): boolean {
  const later = [...(attempt(() => parse(readKept(path))) ?? [])].filter(([key, entry]) => {
    const other = joined.get(key);
    return !other || (!other.equals(entry) && timeOf(entry, path) > timeOf(other, path));
  });
  for (const [key, entry] of later) joined.set(key, entry);
  return later.length > 0;
}

/** Milliseconds in 8 bytes. They end a list of versions. In other entries only flags and a path come before them. */
function timeOf(entry: Buffer, table: string): string {
  const value = entry.toString("hex", 13, 13 + entry.readInt32BE(9));
  return (table.endsWith("versions.bin") ? value.slice(-16) : /^(?:..)*?(00000[1-3].{10})/.exec(value)?.[1]) ?? "";
}

function parse(bytes: Buffer): Table {
  const table: Table = new Map();
  // Blocks that a command has made to overlap, or to lead in a circle, add up to more than the file.
  let left = bytes.length;
  const blockAt = (place: bigint, type: number): Buffer => {
    const start = Number(place);
    const size = bytes.readUInt32BE(start + 1) + 9;
    const block = bytes.subarray(start, start + size);
    if (block[0] !== type || block.length < Math.max(size, 17) || (left -= size) < 0) throw new Error("it is no table");
    return block;
  };
  const places = [blockAt(BigInt(HEADER_AT), HEADER).readBigInt64BE(5)];
  for (const place of places) {
    if (place === NOWHERE) continue;
    const index = blockAt(place, INDEX);
    const end = 9 + 24 * index.readUInt32BE(5);
    for (let at = 9; at < end; at += 24) {
      table.set(index.readBigInt64BE(at), blockAt(index.readBigInt64BE(at + 8), DATA));
      places.push(index.readBigInt64BE(at + 16));
    }
    places.push(index.readBigInt64BE(end));
  }
  return table;
}

function serialize(table: Table): Buffer {
  const blocks: Buffer[] = [];
  let size = HEADER_AT + HEADER_ROOM + 9;
  const add = (block: Buffer): bigint => {
    blocks.push(block);
    return BigInt((size += block.length) - block.length);
  };
  const index = (links: Link[], tail: bigint): bigint =>
    add(blockOf(INDEX, INDEX_ROOM, [integer(links.length, 4), longs([...links.flat(), tail])]));
  /** Makes one level of the tree, and then those above it. */
  function tree(links: Link[], tail: bigint): bigint {
    const above: Link[] = [];
    while (links.length > MAX_LINKS) {
      const lower = links.splice(0, MAX_LINKS / 2);
      for (const [key, entry, child] of links.splice(0, 1)) above.push([key, entry, index(lower, child)]);
    }
    return above.length > 0 ? tree(above, index(links, tail)) : index(links, tail);
  }
  const sorted = [...table].sort(([one], [other]) => (one < other ? -1 : 1));
  const links = sorted.map(([key, entry]): Link => [key, add(entry), NOWHERE]);
  const root = tree(links, NOWHERE);
  const header = blockOf(HEADER, HEADER_ROOM, [longs([root]), integer(MAX_LINKS, 2)]);
  return Buffer.concat([blockOf(FREE_LIST, FREE_LIST_ROOM, [longs([NOWHERE, 0n])]), header, ...blocks]);
}

function blockOf(type: number, room: number, content: Buffer[]): Buffer {
  const used = Buffer.concat([integer(type, 1), integer(room, 4), ...content]);
  return Buffer.concat([used, integer(used.length, 4)], room + 9);
}

function longs(values: bigint[]): Buffer {
  const bytes = Buffer.alloc(8 * values.length);
  for (const [at, value] of values.entries()) bytes.writeBigInt64BE(value, 8 * at);
  return bytes;
}

const integer = (value: number, bytes: number): Buffer => longs([BigInt(value)]).subarray(8 - bytes);
