import { rmSync } from "node:fs";
import { z } from "zod";
import { Calls } from "./calls.ts";
import { joinSteps, netEdits, toChanges } from "./changes.ts";
import { hasCode, SnapshotError, toSnapshotError } from "./errors.ts";
import { checked, ownerOf, readSettings, type Settings } from "./options.ts";
import type { Pace } from "./pace.ts";
import { fromText, toText } from "./paths.ts";
import { Restorer } from "./restore/restorer.ts";
import { Scanner } from "./scan/scanner.ts";
import { readArchive, writeArchive } from "./store/archive.ts";
import { collect } from "./store/collect.ts";
import { readContents } from "./store/contents.ts";
import { Database } from "./store/database.ts";
import { Store } from "./store/store.ts";
import { finder } from "./store/trees.ts";
import type { PatchOptions, Snapshot, Snapshots, SnapshotsOptions, Step } from "./types.ts";
import { ledgerFiles, ledgerKey } from "./writes/ledger.ts";
import { SessionTracker } from "./writes/tracker.ts";

const idsSchema = z.array(z.string());
const stepsSchema = z.array(
  z.object({ from: z.string(), to: z.string(), edits: z.string().optional(), isBack: z.literal(true).optional() }),
);

/** Opens or creates a store, and finishes a restore of this workspace that was killed. */
export async function openSnapshots(options: SnapshotsOptions): Promise<Snapshots> {
  let db: Database | undefined;
  try {
    const settings = readSettings(options);
    options.signal?.throwIfAborted();
    db = new Database(settings.path, settings.lockTimeoutMs);
    await db.prepare(options.signal);
    const store = new Store(db);
    const scanner = new Scanner(store, settings);
    const restorer = new Restorer(store, settings, scanner);
    if (restorer.isUnfinished()) await db.locked(options.signal, () => restorer.recover());
    return handle(settings, store, scanner, restorer);
  } catch (error) {
    db?.close();
    if (options?.signal?.aborted && error === options.signal.reason) throw error;
    throw toSnapshotError(error, `open ${options.path}`);
  }
}

function handle(settings: Settings, store: Store, scanner: Scanner, restorer: Restorer): Snapshots {
  const { db, objects } = store;
  const { workspace, path, maxStoreBytes: capBytes } = settings;
  const calls = new Calls();
  const trackers = new Map<string, SessionTracker>();
  const stepsOf = (steps: unknown): Step[] => checked(stepsSchema, steps, "steps");
  let closed: Promise<void> | undefined;

  function write<T>(
    doing: string,
    given: AbortSignal | undefined,
    work: (pace: Pace, signal: AbortSignal) => Promise<T>,
  ) {
    return calls.queue(doing, given, (pace, signal) =>
      db.locked(signal, async () => {
        await restorer.recover();
        return work(pace, signal);
      }),
    );
  }

  function close(): Promise<void> {
    closed ??= calls.close().then(async () => {
      for (const tracker of trackers.values()) await tracker.close();
      scanner.close();
      db.close();
    });
    return closed;
  }

  return {
    isPrivate: settings.isPrivate,
    take: ({ owner, scan = false, signal } = {}) =>
      write(`take a snapshot of ${workspace} into ${path}`, signal, async (pace) => {
        const budget = { capBytes, sparesDisk: true };
        const take = async () => readable(await scanner.take({ owner: ownerOf(owner), scan, budget, pace }));
        try {
          return await take();
        } catch (error) {
          if (!hasCode(toSnapshotError(error, "take"), "store_full", "disk_full")) throw error;
          if ((await collect(store, pace, { hasGarbage: true })) === 0) throw error;
          return take().catch((again: unknown) =>
            collect(store, pace, { hasGarbage: true }).then(() => Promise.reject(again)),
          );
        }
      }),
    get: (id) => calls.queue(`read ${path}`, undefined, () => readable(store.snapshot(id))),
    diff(...given: Comparison) {
      const { steps, signal } = readComparison(given);
      return calls.queue(`compare snapshots in ${path}`, signal, async (pace) =>
        toChanges(await netEdits(store, stepsOf(steps), pace)),
      );
    },
    patch(...given: Comparison) {
      const { steps, signal, folder = "", isForReading } = readComparison(given);
      return calls.stream(`make a patch from ${path}`, signal, async function* (pace) {
        // Most sessions never ask for a patch, and should not wait for its library to load.
        const { gitPatch } = await import("./patch/git-patch.ts");
        const top = fromText(checked(z.string(), folder, "folder")).replace(/\/+$/, "");
        yield* gitPatch(await netEdits(store, stepsOf(steps), pace), {
          objects,
          workspace,
          folder: top,
          pace,
          isForReading,
        });
      });
    },
    review: (steps, options = {}) =>
      calls.queue(`compare snapshots in ${path}`, options.signal, async (pace) => {
        const { review } = await import("./review/review.ts");
        return review(objects, await netEdits(store, stepsOf(steps), pace), { ...options, pace });
      }),
    reviewEdit: (edit) =>
      calls.queue(`read ${workspace}`, undefined, async () =>
        (await import("./review/review.ts")).reviewEdit(settings, edit),
      ),
    read: (id, file, { signal } = {}) =>
      calls.stream(`read ${file} from ${path}`, signal, () => {
        const entry = finder(objects, store.snapshot(id).id)(fromText(checked(z.string(), file, "path")));
        if (entry && entry.kind !== "folder") return readContents(objects, entry);
        throw new SnapshotError("not_a_file", `Snapshot ${id} has no file ${JSON.stringify(file)}`);
      }),
    restore: (id, { into, owner, signal } = {}) =>
      write(`restore ${into ?? workspace}`, signal, (pace) =>
        restorer.restore(id, checked(z.string().min(1).optional(), into, "into"), { owner: ownerOf(owner), pace }),
      ),
    apply: (steps, { signal, ...options } = {}) =>
      write(`change ${workspace}`, signal, (pace) =>
        restorer.apply(stepsOf(steps), { ...options, owner: ownerOf(options.owner), pace }),
      ),
    plan: (steps, { signal, ...options } = {}) =>
      write(`look at ${workspace}`, signal, (pace) =>
        restorer.plan(stepsOf(steps), { ...options, owner: ownerOf(options.owner), pace }),
      ),
    carryOut: (step, { signal, isResumed } = {}) =>
      write(`change ${workspace}`, signal, (pace) => restorer.carryOut(step, { isResumed, pace })),
    join: (steps, { owner, signal } = {}) =>
      write(`join steps in ${path}`, signal, (pace) => joinSteps(store, stepsOf(steps), ownerOf(owner), pace)),
    track(options) {
      const key = ledgerKey(ownerOf(options.owner), options.name);
      const earlier = options.isPeek ? undefined : trackers.get(key)?.close();
      const doing = `record the changes to ${workspace} in ${path}`;
      const tracker = new SessionTracker(
        {
          store,
          scanner,
          settings,
          snapshots: this,
          read: (signal, work) => calls.queue(doing, signal, async (pace) => (await earlier, work(pace))),
          write: (signal, work) => write(doing, signal, work),
        },
        options,
      );
      if (!options.isPeek) trackers.set(key, tracker);
      return tracker;
    },
    export: (id, { since, signal } = {}) =>
      calls.stream(`export from ${path}`, signal, () => writeArchive(store, id, since)),
    import: (archive, { owner, signal } = {}) =>
      write(`import into ${path}`, signal, (pace, ending) =>
        objects.adding({ capBytes }, async () => {
          const snapshot = await readArchive(store, archive, pace, ending);
          store.record(snapshot, ownerOf(owner));
          return readable(snapshot);
        }),
      ),
    keep: (owner, ids, { signal, skipsUnknown } = {}) =>
      write(`keep snapshots in ${path}`, signal, () =>
        db.transaction(() => {
          for (const id of checked(idsSchema, ids, "ids"))
            if (store.hasList(id) || (skipsUnknown ? store.hasSnapshot(id) : store.snapshot(id)))
              store.hold(ownerOf(owner), id);
        }),
      ),
    release: (owner, { ids, signal } = {}) =>
      write(`release snapshots in ${path}`, signal, () =>
        db.transaction(() => {
          store.release(ownerOf(owner ?? null), checked(idsSchema.optional(), ids, "ids"));
          for (const ledger of ids ? [] : ledgerFiles(path, ledgerKey(owner))) rmSync(ledger.path, { force: true });
        }),
      ),
    owners: () => calls.queue(`read ${path}`, undefined, () => store.owners()),
    collect: ({ signal } = {}) =>
      write(`collect in ${path}`, signal, async (pace) => ({
        removed: await collect(store, pace, { hasGarbage: true }),
        storeBytes: store.usedBytes(),
      })),
    close,
    [Symbol.asyncDispose]: close,
  };
}

type Comparison = [from: string, to: string, options?: PatchOptions] | [steps: readonly Step[], options?: PatchOptions];

function readComparison([first, second, third]: Comparison): PatchOptions & { steps: unknown } {
  if (Array.isArray(first)) return { ...(second as PatchOptions), steps: first };
  return { ...third, steps: [{ from: first, to: second }] };
}

function readable({ id, skipped }: Snapshot): Snapshot {
  return { id, skipped: skipped.map(({ path, reason }) => ({ path: toText(path), reason })) };
}
