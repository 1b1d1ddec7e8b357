// Each cache is an overlay: the user's own folder shows through, and what commands write goes to the project's slot. They
// are mounted once, under the scratch home, whose one bind then brings them all to a command.
import { existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { isChangeable, isWithinAny, programsNamed } from "@fairlead/internals/host-files";
import type { Bind } from "../mounts.ts";
import type { Outcome, Premount } from "../network/namespace.ts";
import type { Notice } from "../notices.ts";
import { canonical, isFolder } from "../paths.ts";
import { giveWay, hasEntries, keptFolder, type Slot, takeSlot, WORK } from "./kept.ts";
import { coverLogins, type Search } from "./logins.ts";
import { isWide } from "./programs.ts";
import { type Cache, TOOLCHAINS } from "./table.ts";
import type { User } from "./user.ts";

const SYSTEM = /^\/(proc|dev|usr|etc|sys|nix|gnu|lib\w*|s?bin)(\/|$)/;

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
  /** Until then a login may show, so nothing may look into the caches. */
  ready: Promise<unknown>;
}

export interface Caches {
  premounts: Premount[];
  view(outcomes: readonly Outcome[]): Promise<CacheView>;
  close(): Promise<void>;
}

export async function openCaches(user: User, site: CacheSite): Promise<Caches> {
  const wanted = wantedCaches(user, site);
  const notices: Notice[] = [];
  const notKept = (why: string): void =>
    void notices.push({ message: `What package managers download is not kept for the next session: ${why}` });
  const forNow: Slot = { folder: join(site.root, "downloads"), others: [], close: () => Promise.resolve() };
  const prepare = (slot: string): void => {
    for (const [name, { from, index }] of wanted) for (const own of from) giveWay(join(slot, name), own, index);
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
  const searches: Search[] = [];
  const link = (path: string): string => {
    symlinkSync(path, join(site.root, `l${++links}`));
    return `l${links}`;
  };
  const programFolders = site.toolchains.map(({ target }) => target);
  const plan = ([name, cache]: [string, Cache]): Cache & Premount & { lower: string[]; isInHome: boolean } => {
    const isInHome = isWithin(cache.at, user.home) && !isWithinAny(cache.at, programFolders);
    const point = isInHome ? join(site.scratchHome, relative(user.home, cache.at)) : join(site.root, "caches", name);
    const [source, work] = [join(slot.folder, name), join(slot.folder, WORK, name)];
    const others = slot.others.map((other) => join(other, name)).filter(hasEntries);
    const { records, from } = cache;
    const layer = records && from.length > 0 ? [join(site.root, "covers", name)] : [];
    if (records) searches.push(...from.map((own) => ({ cache: own, records, layer: layer[0] ?? "" })));
    const lower = [others, layer, from].flat();
    for (const folder of [point, source, ...layer, ...(lower.length > 0 ? [work] : [])])
      mkdirSync(folder, { recursive: true });
    if (lower.length === 0) return { ...cache, point, source, lower, isInHome };
    const overlay = { layers: lower.map(link).join(":"), top: link(source), work: link(work), point: link(point) };
    return { ...cache, point, source, lower, isInHome, overlay };
  };
  let premounts: ReturnType<typeof plan>[];
  try {
    premounts = [...wanted].map(plan);
  } catch (error) {
    await slot.close();
    throw error;
  }

  const closing = new AbortController();
  let covering: Promise<Set<string>> | undefined;

  async function view(outcomes: readonly Outcome[]): Promise<CacheView> {
    const memories = isKeptSafe ? `${keptFolder()}-logins` : undefined;
    // The covers are written after the overlays are mounted, but before anything has looked into those.
    const ready = (covering = coverLogins(searches, { ...site, memories, signal: closing.signal }));
    const [binds, layers, unseen]: [Bind[], Bind[], string[]] = [[], [], []];
    for (const [
      number,
      { at: target, from, point, source, lower, isInHome, isUsableReadOnly },
    ] of premounts.entries()) {
      const bind = { source, target, writable: true, scratch: "tmp" } as const;
      const isMounted = (outcomes[number] ?? "failed") !== "failed";
      const isBare = !isMounted && site.isOffline && isUsableReadOnly;
      const own = isBare && ![...(await ready)].some((layer) => lower.includes(layer)) ? from[0] : undefined;
      if (own) binds.push({ ...bind, source: own, writable: false });
      else if (!isMounted || !isInHome) binds.push({ ...bind, source: isMounted ? point : source });
      layers.push({ ...bind, source: own ?? source, writable: false, beneath: isMounted ? lower : [], ready });
      if (!isMounted && !own) unseen.push(...from);
    }
    if (outcomes.includes("memory"))
      notKept(`${keptFolder()} cannot hold an overlay. Set XDG_CACHE_HOME to a local disk`);
    if (unseen.length > 0)
      notices.push({ message: `No overlay can be mounted here, so commands start without ${unseen.join(", ")}` });
    return { binds, layers, notices, ready };
  }
  async function close(): Promise<void> {
    closing.abort();
    await covering?.catch(() => {});
    await slot.close();
  }
  return { premounts, view, close };
}

/** With absolute paths, and only those of the user's folders that exist and may be shown. */
function wantedCaches(user: User, { original, writable, readable, hidden, searchPath }: CacheSite): Map<string, Cache> {
  const meets = (path: string, others: readonly string[]): boolean =>
    others.some((other) => isWithin(path, other) || isWithin(other, path));
  const mayShow = (path: string): boolean =>
    isFolder(path) &&
    !isBorrowed(path) &&
    !isChangeable(path, writable) &&
    !isWide(canonical(path), user.home) &&
    !meets(canonical(path), hidden);
  const taken = [original, ...writable, ...readable];
  const wanted = new Map<string, Cache>();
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
      wanted.set(name, { ...cache, at, from });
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
