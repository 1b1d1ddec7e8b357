// Since version 11, pnpm lists all packages of a store in one SQLite database.
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { attempt, loadSqlite } from "@fairlead/internals";
import { subfolders } from "@fairlead/internals/host-files";
import { canonical } from "../paths.ts";
import { readKept } from "./kept.ts";
import type { Mirror } from "./mirror.ts";

/** The tables that are shown, each with its test of a row. */
const TABLES = { package_index: "is_shown(key)", package_index_alias: "is_shown(key) AND is_shown(target)" };

/** `VACUUM` leaves nothing of a deleted row. */
export function showPnpmIndex(name: string, mirror: Mirror): void {
  const target = mirror.target(name);
  withCopy(mirror.source(name), dirname(target.slice(0, -name.length)), copyFileSync, (database) => {
    database.function("is_shown", (key) => {
      const parts = String(key).split("\t");
      return Number(parts.every((part) => !part.includes(":") || mirror.knows(part.replace(/^.*?(?=http)/, ""))));
    });
    for (const { name: table } of database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").all()) {
      const isShown = Object.entries(TABLES).find(([known]) => known === table)?.[1] ?? "0";
      database.exec(`DELETE FROM "${String(table)}" WHERE NOT (${isShown})`);
    }
    database.prepare("VACUUM INTO ?").run(target);
  });
}

/** Gives the first of the `kept` layers an index with the rows of all, and of the user's `mirrors`. */
export function joinPnpmIndexes(kept: readonly string[], mirrors: readonly string[], drafts: string): void {
  const layers = kept.map((layer) => canonical(layer));
  const [top = ""] = layers;
  for (const version of new Set(layers.flatMap(subfolders))) {
    const indexesIn = (some: readonly string[]): string[] =>
      some.map((layer) => join(canonical(layer), version, "index.db")).filter(existsSync);
    const [own, ours] = [join(top, version, "index.db"), indexesIn(layers)];
    const all = [...indexesIn(mirrors).slice(0, 1), ...ours];
    // It was born as a copy of those beneath, or here.
    const bornAt = attempt(() => lstatSync(own).birthtimeMs) ?? 0;
    const isLater = (path: string): boolean => (attempt(() => lstatSync(path).mtimeMs) ?? -1) >= bornAt;
    const hasNews = all.some((path) => path !== own && (isLater(path) || isLater(`${path}-wal`)));
    if (ours.length === 0 || !hasNews) continue;

    const joined = join(drafts, "index.db");
    rmSync(joined, { force: true });
    // What commands have spoilt is left out.
    for (const path of all) attempt(() => withCopy(path, drafts, copyKept, (database) => addRows(database, joined)));
    if (!existsSync(joined)) continue;
    attempt(() => mkdirSync(dirname(own)));
    if (!lstatSync(dirname(own)).isDirectory()) continue;
    for (const end of ["-wal", "-shm", ""]) rmSync(own + end, { recursive: true, force: true });
    // The log of a layer beneath must not show through.
    for (const end of ["-wal", "-shm"]) writeFileSync(own + end, "", { flag: "wx" });
    renameSync(joined, own);
  }
}

/** A view or a trigger of a command's could run for ever. */
function addRows(database: DatabaseSync, joined: string): void {
  if (database.prepare("SELECT 1 FROM sqlite_master WHERE rootpage = 0").get()) return;
  if (!existsSync(joined)) return void database.prepare("VACUUM INTO ?").run(joined);
  database.prepare("ATTACH ? AS joined").run(joined);
  for (const table of Object.keys(TABLES))
    attempt(() => database.exec(`INSERT OR IGNORE INTO joined.${table} SELECT * FROM main.${table}`));
}

const copyKept = (path: string, copy: string): void => writeFileSync(copy, readKept(path));

/** Even a reader writes beside a database. */
function withCopy(path: string, parent: string, copy: typeof copyKept, use: (database: DatabaseSync) => void): void {
  const drafts = mkdtempSync(join(parent, "draft-"));
  try {
    copy(path, join(drafts, "db"));
    attempt(() => copy(`${path}-wal`, join(drafts, "db-wal")));
    const database = new (loadSqlite().DatabaseSync)(join(drafts, "db"));
    try {
      database.exec("PRAGMA synchronous = OFF");
      use(database);
    } finally {
      database.close();
    }
  } finally {
    rmSync(drafts, { recursive: true, force: true });
  }
}
