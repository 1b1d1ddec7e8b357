// Each cache is an overlay: the user's own folder shows through, and what commands write goes to the project's slot. They
// are mounted once, under the scratch home, whose one bind then brings them all to a command.
import { existsSync, globSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { isChangeable, isWithinAny, programsNamed } from "@fairlead/internals/host-files";
import type { Bind } from "../mounts.ts";
import type { Outcome, Premount } from "../network/namespace.ts";
import type { Notice } from "../notices.ts";
import { canonical, isFolder } from "../paths.ts";
import { namedAddresses } from "./addresses.ts";
import { shownAddresses } from "./apply.ts";
import { cover, coveredIn } from "./covers.ts";
import { hasEntries, keptFolder, keyOf, MIRRORS, mirrorsFolder, type Slot, takeSlot, WORK } from "./kept.ts";
import { giveWay, raiseLatest } from "./layers.ts";
import { layerOf, MIRROR_FORMAT, reflect, type Reflection } from "./mirror.ts";
import { isWide } from "./programs.ts";
import { type Cache, TOOLCHAINS } from "./table.ts";
import type { User } from "./user.ts";

const SYSTEM = /^\/(proc|dev|usr|etc|sys|nix|gnu|lib\w*|s?bin)(\/|$)/;
/** In the home. Links lead there from a cache that is itself no layer. */
const LIVE = ".cache/fairlead-content";
/** A remount makes an overlay forget what it has looked up. A command may have put a link on the way to one. */
const FORGET =
  'for at; do cd "$at" && [ "$(pwd -P)" = "$at" ] || continue; "$0" -n -c -o remount overlay . || exit; done';

interface Wanted extends Cache {
  /** Where each of its `live` folders is shown. */
  links?: { part: string; target: string }[];
}

interface Planned extends Wanted, Premount {
  lower: string[];
  /** Its layers in the project's other slots. */
  others: string[];
  /** The layer above those. */
  latest: string;
  isInHome: boolean;
  reflections: Reflection[];
  /** The layer between the mirrors and the user's own folder. */
  covers: string;
}

interface CacheSite {
  /** The sandbox's own folder, and the scratch home in it. */
  root: string;
  scratchHome: string;
  /** What the workspace is a copy of, or else itself. */
  original: string;
  writable: readonly string[];
  readable: readonly string[];
  hidden: readonly string[];
  /** What children see of the toolchains themselves, and their PATH. */
  toolchains: readonly Bind[];
  searchPath: string;
  isOffline: boolean;
  onHidden(this: void, message: string): void;
}

export interface CacheView {
  /** What each command must be given. */
  binds: Bind[];
  /** What the file tools see. */
  layers: Bind[];
  notices: Notice[];
  /** Until then the records are not covered, so nothing may look into the caches. */
  ready: Promise<unknown>;
}

export interface Caches {
  premounts: Premount[];
  view(outcomes: readonly Outcome[]): Promise<CacheView>;
  /** Shows what the user has fetched since. As with `ready`, nothing may start to look into the caches meanwhile. */
  refresh(how: Refresh): Promise<unknown> | undefined;
  close(): Promise<void>;
}

interface Refresh {
  /** No child can write while the host is busy. Otherwise one could plant a link as its layer is changed. */
  isStill: boolean;
  /** By now. An address that only these name is not shown. */
  hidden: readonly string[];
  /** Of all children. An overlay does not forget these. */
  openFiles(this: void): string[];
  /** As `mountIn`, where the overlays were mounted. */
  runInside(this: void, script: [string, ...string[]]): Promise<boolean>;
}

export async function openCaches(user: User, site: CacheSite): Promise<Caches> {
  const wanted = wantedCaches(user, site);
  const notices: Notice[] = [];
  const notKept = (why: string): void =>
    void notices.push({ message: `What package managers download is not kept for the next session: ${why}` });
  const forNow: Slot = { folder: join(site.root, "downloads"), others: [], close: () => Promise.resolve() };
  const prepare = (slot: string): void => {
    for (const [name, cache] of wanted) {
      for (const { part } of cache.links ?? [])
        moveOut(join(canonical(slot), name, part), join(slot, liveName(name, part)));
      for (const own of cache.from) giveWay(join(slot, name), own, cache);
    }
  };
  // A command could replace a slot with a link to any folder of the user's.
  const isKeptSafe = wanted.size > 0 && !isChangeable(keptFolder(), site.writable) && !isBorrowed(keptFolder());
  const slot = !isKeptSafe
    ? forNow
    : await takeSlot(user.workspace, site.original, prepare).catch((error: unknown) => {
        notKept(messageOf(error));
        return forNow;
      });

  // The options of a mount cannot hold every path, so they name links, in the folder where the mounts are made.
  let links = 0;
  const mirrors = slot === forNow ? join(site.root, MIRRORS) : mirrorsFolder();
  const link = (path: string): string => {
    symlinkSync(path, join(site.root, `l${++links}`));
    return `l${links}`;
  };
  const programFolders = site.toolchains.map(({ target }) => target);
  const plan = ([name, cache]: [string, Wanted]): Planned => {
    const isInHome = isWithin(cache.at, user.home) && !isWithinAny(cache.at, programFolders);
    const point = isInHome ? join(site.scratchHome, relative(user.home, cache.at)) : join(site.root, "caches", name);
    const [source, work] = [join(slot.folder, name), join(slot.folder, WORK, name)];
    const hidesLink = (other: string): boolean => !!cache.links?.some(({ part }) => existsSync(join(other, part)));
    const others = slot.others
      .map((other) => join(other, name))
      .filter((other) => hasEntries(other) && !hidesLink(other));
    const { records, from } = cache;
    const reflections = from.flatMap((own): Reflection | [] => {
      const key = records?.list && `${keyOf(own)}-${MIRROR_FORMAT}`;
      return key ? { cache: own, records, shared: join(mirrors, key), own: join(slot.folder, MIRRORS, key) } : [];
    });
    const covers = join(site.root, "covers", name);
    const ours = reflections.flatMap(mirrorLayers);
    if (from.length > 0 && (records?.covered ?? cache.links)) ours.push(covers);
    const latest = `${work}++latest`;
    const raised = others.length > 0 ? [latest] : [];
    const lower = [raised, others, ours, !records || records.covered ? from : []].flat();
    for (const folder of [point, source, ...(lower.length > 0 ? [work] : [])]) mkdirSync(folder, { recursive: true });
    for (const folder of [...raised, ...ours]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const planned = { ...cache, point, source, lower, others, latest, isInHome, reflections, covers };
    if (lower.length === 0) return planned;
    const overlay = { layers: lower.map(link).join(":"), top: link(source), work: link(work), point: link(point) };
    return { ...planned, overlay };
  };
  let premounts: Planned[];
  try {
    premounts = [...wanted].map(plan);
  } catch (error) {
    await slot.close();
    throw error;
  }

  const closing = new AbortController();
  let covering: Promise<unknown> | undefined;

  let shown: Planned[] = [];
  /** Of each mirror, as it was when the layers above were last settled. */
  let settled = new Map<string, string>();

  /** Gives the digest of each mirror. */
  async function mirror(hidden = site.hidden): Promise<Map<string, string>> {
    const { signal } = closing;
    let naming: Promise<Set<string>> | undefined;
    const named = (): Promise<Set<string>> =>
      (naming ??= shownAddresses(user).then((shown) => namedAddresses(user.workspace, shown, hidden, signal)));
    // Two caches may show the same folder.
    const distinct = new Map(shown.flatMap(({ reflections }) => reflections.map((one) => [one.shared, one] as const)));
    const digests = new Map<string, string>();
    await Promise.all(
      [...distinct].map(async ([shared, reflection]) => {
        try {
          digests.set(shared, await reflect(reflection, named, signal));
        } catch (error) {
          const message = `Commands may not see all of ${reflection.cache}, which could not be mirrored`;
          if (!signal.aborted) site.onHidden(`${message}: ${messageOf(error)}`);
        }
      }),
    );
    signal.throwIfAborted();
    return digests;
  }

  function settle(cache: Planned): void {
    const { join: joinAll, source, others, reflections, at } = cache;
    const mirrored = reflections.flatMap(mirrorLayers);
    try {
      raiseLatest(cache, mirrored);
      joinAll?.([source, ...others], mirrored, join(slot.folder, WORK));
    } catch (error) {
      site.onHidden(`Commands may not see all of ${at}, whose index could not be written: ${messageOf(error)}`);
    }
  }

  /** The layers are filled after the overlays are mounted, but before anything has looked into those. */
  async function fill(): Promise<void> {
    // The sandbox's creation ends first.
    if (shown.some(({ records, from }) => records && from.length > 0)) await setImmediate();
    for (const { from, records, covers, source, links: live = [] } of shown) {
      if (records) for (const name of from.flatMap((own) => coveredIn(own, records))) cover(name, covers, source);
      for (const { part, target } of live) {
        mkdirSync(dirname(join(covers, part)), { recursive: true });
        symlinkSync(target, join(covers, part));
      }
    }
    settled = await mirror();
    shown.forEach(settle);
  }

  async function refresh({ isStill, hidden, openFiles, runInside }: Refresh): Promise<void> {
    closing.signal.throwIfAborted();
    const digests = await mirror(hidden);
    const postponed: Reflection[] = [];
    for (const cache of isStill ? shown : []) {
      if (cache.reflections.every(({ shared }) => digests.get(shared) === settled.get(shared))) continue;
      const isInUse = openFiles().some((path) => isWithin(path, cache.at));
      if (isInUse) onStale(`a command that is still running has files of ${cache.at} open`);
      // Its tool would go on writing to the catalogue that was replaced.
      if (isInUse && cache.catalogue) {
        postponed.push(...cache.reflections);
        continue;
      }
      for (const own of cache.from) giveWay(cache.source, own, { ...cache, isMounted: true });
      settle(cache);
    }
    for (const { shared } of postponed) digests.delete(shared);
    if (isStill) settled = digests;
    const points = shown.flatMap(({ overlay, from, point }) => (overlay && from.length > 0 ? point : []));
    if (points.length > 0 && !(await runInside([FORGET, ...points])))
      throw new Error("an overlay could not be remounted");
  }

  async function view(outcomes: readonly Outcome[]): Promise<CacheView> {
    const mounted = premounts.filter((_cache, number) => (outcomes[number] ?? "failed") !== "failed");
    const bare = premounts.filter((cache) => !mounted.includes(cache) && site.isOffline && cache.isUsableReadOnly);
    shown = [...mounted, ...bare.map((cache) => ({ ...cache, overlay: undefined }))];
    const ready = (covering = fill());
    if (bare.length > 0) await ready;
    const [binds, layers, unseen]: [Bind[], Bind[], string[]] = [[], [], []];
    for (const cache of premounts) {
      const { at: target, from, point, source, lower, isInHome } = cache;
      const bind = { source, target, writable: true, scratch: "tmp" } as const;
      const isMounted = mounted.includes(cache);
      const own = bare.includes(cache) ? readOnlyBinds(cache) : [];
      if (own.length > 0) {
        binds.push(...own);
        layers.push(...own.map((one) => ({ ...one, beneath: [] })));
        continue;
      }
      if (!isMounted || !isInHome) binds.push({ ...bind, source: isMounted ? point : source });
      layers.push({ ...bind, writable: false, beneath: isMounted ? lower : [], ready });
      if (!isMounted) unseen.push(...from);
    }
    if (outcomes.includes("memory"))
      notKept(`${keptFolder()} cannot hold an overlay. Set XDG_CACHE_HOME to a local disk`);
    if (unseen.length > 0)
      notices.push({
        message: `No overlay can be mounted here, so commands start without ${[...new Set(unseen)].join(", ")}`,
      });
    return { binds, layers, notices, ready };
  }
  async function close(): Promise<void> {
    closing.abort();
    await covering?.catch(() => {});
    await slot.close();
  }
  function onStale(error: unknown): void {
    if (!closing.signal.aborted)
      site.onHidden(`Commands may not see what you have fetched meanwhile: ${messageOf(error)}`);
  }
  return { premounts, view, refresh: (how) => (covering = covering?.then(() => refresh(how).catch(onStale))), close };
}

const mirrorLayers = ({ own, shared }: Reflection): string[] => [own, shared].map(layerOf);
const liveName = (name: string, part: string): string => `${name}++${part.replaceAll("/", "-")}`;

/** Where there was no link yet, commands may have made a folder. It becomes the layer that the link leads to. */
function moveOut(folder: string, layer: string): void {
  if (!isFolder(folder) || canonical(folder) !== folder) return;
  attempt(() => renameSync(folder, layer));
  attempt(() => rmSync(folder, { recursive: true }));
}

/** Where no overlay can be mounted. Only a folder that is there can be covered, so the user's may get an empty one. */
function readOnlyBinds({ at, from: [own], records, reflections: [reflection], source }: Planned): Bind[] {
  const bind = (folder: string, name = ""): Bind => ({
    source: join(folder, name),
    target: join(at, name),
    writable: false,
    scratch: "tmp",
  });
  if (!own || !records) return own ? [bind(own)] : [];
  const mirror = reflection ? layerOf(reflection.shared) : join(dirname(source), WORK);
  if (!records.covered) return [bind(mirror)];
  const covered = attempt(() =>
    coveredIn(own, records).map((name) => {
      mkdirSync(join(mirror, name), { recursive: true });
      // Node's recursive form never returns on a file system that answers ENOENT.
      for (const way of [dirname(name), name]) if (!existsSync(join(own, way))) mkdirSync(join(own, way));
      return bind(mirror, name);
    }),
  );
  return covered ? [bind(own), ...covered] : [];
}

/** With absolute paths, and only those of the user's folders that exist and may be shown. */
function wantedCaches(
  user: User,
  { original, writable, readable, hidden, searchPath }: CacheSite,
): Map<string, Wanted> {
  const meets = (path: string, others: readonly string[]): boolean =>
    others.some((other) => isWithin(path, other) || isWithin(other, path));
  const mayShow = (path: string): boolean =>
    isFolder(path) &&
    !isBorrowed(path) &&
    !isChangeable(path, writable) &&
    !isWide(canonical(path), user.home) &&
    !meets(canonical(path), hidden);
  const taken = [original, ...writable, ...readable];
  const wanted = new Map<string, Wanted>();
  for (const { programs, caches } of Object.values(TOOLCHAINS)) {
    const isInstalled = programs.some(
      (program) => programsNamed(program, `${searchPath}:.`, user.workspace).next().value,
    );
    for (const [name, cache] of Object.entries(caches?.(user) ?? {})) {
      const [at, from] = [resolve(user.home, cache.at), cache.from.filter(mayShow).map((path) => canonical(path))];
      // A command may have chosen the path, so it must not cover or lie in anything else.
      const isFree =
        !isWide(at, user.home) && !meets(at, taken) && (!SYSTEM.test(at) || (from.includes(at) && existsSync(at)));
      if (!isFree || (!isInstalled && from.length === 0)) continue;
      const [own] = from;
      const pattern = cache.records?.live;
      const parts = own && pattern ? globSync(pattern, { cwd: own }).sort() : [];
      const links = parts.map((part) => ({ part, target: join(user.home, LIVE, name, part) }));
      wanted.set(name, { ...cache, at, from, ...(links.length > 0 && { links }) });
      for (const { part, target } of links)
        wanted.set(liveName(name, part), { at: target, from: [join(own ?? "", part)].filter(mayShow) });
      taken.push(at);
    }
  }
  return wanted;
}

/** Whether root has this path in another user's folder, as under `sudo -E`. Inside, root has no right to that. */
function isBorrowed(path: string): boolean {
  if (process.geteuid?.() !== 0 || path === "/") return false;
  return Boolean(attempt(() => statSync(path).uid)) || isBorrowed(dirname(path));
}
