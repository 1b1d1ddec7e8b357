// The routes that show a session's changes to files, or take them back. A client that leaves must not stop a change
// halfway, so those that write do not take the request's signal.
import { inspectSession, readChanges, readSession, rewindSession, undoSession } from "@fairlead/live-session/host";
import type { Applied, Diff, Outcome, Review, ReviewedFile, Scope, WentBack } from "./api/types.ts";
import { type Call, type Operations, reach, readingSignal, withFiles } from "./call.ts";
import { SessionHttpError } from "./errors.ts";
import type { FileStep, SessionFiles } from "./options.ts";

/** A listing reads this much to count lines, and so answers as fast for many files as for few. */
const QUICK_BYTES = 512 * 1024;
const COUNTED_BYTES = 256 * 2 ** 20;
/** Up to so many files come with their diffs, if those are short. Of more, only the first does. */
const [FEW_FILES, FEW_LINES] = [20, 500];

type FileRoute = "diff" | "patch" | "review" | "reviewWait" | "undo" | "redo" | "takeBack" | "apply";

export const FILE_OPERATIONS: Pick<Operations, FileRoute> = {
  async diff(call, { step }): Promise<Diff> {
    await reach(call, "read");
    const signal = readingSignal(call);
    const only = step === undefined ? undefined : await filesOfStep(call, step);
    return withFiles(call, signal, async (files) => {
      const { changes, isCovered, steps } = only
        ? { changes: only.changes, isCovered: true, steps: { from: only.from, to: only.to, edits: only.edits } }
        : await files.changes();
      let [patch, bytes] = ["", 0];
      for await (const piece of files.patch(steps)) {
        const room = call.settings.maxPatchBytes - bytes;
        if ((bytes += Buffer.byteLength(piece)) <= call.settings.maxPatchBytes) patch += piece;
        else return { changes, isCovered, isCut: true, patch: patch + wholeLines(piece, room) };
      }
      return { changes, isCovered, isCut: false, patch };
    });
  },

  async patch(call, scope) {
    await reach(call, "read");
    const { steps } = await stepsOf(call, scope);
    const body = new TransformStream<Uint8Array, Uint8Array>();
    const writer = body.writable.getWriter();
    // A failure before the first piece is an ordinary error. A later one breaks the connection.
    const begun = Promise.withResolvers<void>();
    withFiles(call, readingSignal(call), async (files) => {
      if (steps) offered(files, "review");
      for await (const piece of files.patch(steps)) {
        begun.resolve();
        await writer.write(Buffer.from(piece));
      }
      begun.resolve();
      await writer.close();
    }).catch((error: unknown) => (begun.reject(error), writer.abort(error)));
    await begun.promise;
    const headers = { "content-type": "text/x-diff", "cache-control": "no-store", "x-content-type-options": "nosniff" };
    return new Response(body.readable, { headers });
  },

  async review(call, { path, context, counts, ...scope }): Promise<Review> {
    await reach(call, "read");
    const { steps, isCovered } = await stepsOf(call, scope);
    const maxBytes = path === undefined ? (counts === "all" ? COUNTED_BYTES : QUICK_BYTES) : undefined;
    const found = await withFiles(call, readingSignal(call), (files) =>
      offered(files, "review")(steps, { path, context, maxBytes }),
    );
    const shown = counts === "all" ? 0 : found.files.length > FEW_FILES ? 1 : FEW_FILES;
    const isShort = ({ added = 0, removed = 0 }: ReviewedFile): boolean =>
      path !== undefined || added + removed <= FEW_LINES;
    return {
      files: found.files.map((file, at) => (at < shown && isShort(file) ? file : { ...file, diff: undefined })),
      isCounted: found.files.every(({ diff }) => diff),
      isCovered: isCovered && found.isCovered,
    };
  },

  async reviewWait(call) {
    const { store, name, id } = call;
    await reach(call, "read");
    const signal = readingSignal(call);
    const wait = (await inspectSession(store, name, { signal }))?.waits.find((open) => open.id === id);
    if (!wait) throw new SessionHttpError("not_found", `Session "${name}" has no open wait "${id}"`);
    // A sub-agent may work in a copy of its own.
    if (wait.session !== undefined) return {};
    return { file: await withFiles(call, signal, async (files) => files.reviewCall?.(wait)) };
  },

  async undo(call, { to, seen, ...given }): Promise<WentBack> {
    const { store, name, cutOff: signal } = call;
    const guarded = await guard(call, seen, given);
    if (given.keepsFiles && !call.files) {
      return guarded(({ isPreview }) => {
        const alone = { takeOver: false, isPreview, signal };
        return to === undefined ? undoSession(store, name, alone) : rewindSession(store, name, { ...alone, to });
      });
    }
    return withFiles(call, signal, (files) =>
      guarded((options) => (to === undefined ? files.undo(options) : files.rewind({ ...options, to })), files),
    );
  },

  async redo(call, { seen, ...given }): Promise<WentBack> {
    const guarded = await guard(call, seen, given);
    return withFiles(call, call.cutOff, (files) => guarded(offered(files, "redo"), files));
  },

  async takeBack(call, { paths, seen, step, run, after, through, ...given }): Promise<Outcome> {
    const guarded = await guard(call, seen, given);
    const { steps } = await stepsOf(call, { step, run, after, through });
    return withFiles(call, call.cutOff, (files) =>
      guarded(async (options) => outcomeOf(await offered(files, "takeBack")({ ...options, steps, paths })), files),
    );
  },

  async apply(call, request): Promise<Applied> {
    await reach(call, "apply");
    const applied = await withFiles(call, call.cutOff, (files) => offered(files, "apply")(request));
    return { ...outcomeOf(applied), workspace: applied.workspace, version: applied.version };
  },
};

/** Gives a function that makes a change while the session is closed. One that is refused leaves the session's jobs running. */
async function guard<Given extends { isPreview?: boolean | undefined }>(
  call: Call,
  seen: number | undefined,
  given: Given,
) {
  const { store, work, name, cutOff: signal } = call;
  const { target } = await reach(call, "undo");
  const options = { ...given, takeOver: false };
  async function refuseStale(): Promise<void> {
    for await (const { type } of seen === undefined ? [] : readSession(store, name, { after: seen, signal }))
      if (type === "user_message" || type === "rewound")
        throw new SessionHttpError("moved_on", `Session "${name}" has had a message or an undo since: look again`);
  }
  return async <Result extends Outcome>(
    change: (options: Given & { takeOver: boolean }) => Promise<Result>,
    files?: SessionFiles,
  ): Promise<Result> => {
    await refuseStale();
    // Files from before there was a review may not know of previews either, and would do the real thing.
    if (given.isPreview && files) offered(files, "review");
    if (given.isPreview) return change(options);
    const preview = files?.review && (await change({ ...options, isPreview: true }));
    // A wrapper that dropped the option has made the change already.
    if (preview && !preview.obstacles) return preview;
    const { obstacles } = preview ?? {};
    if (obstacles?.conflicts.length || obstacles?.uncertain.length) return change(options);
    return work.whileClosed(target, () => refuseStale().then(() => change(options)));
  };
}

function outcomeOf(plan: Awaited<ReturnType<NonNullable<SessionFiles["takeBack"]>>>): Outcome {
  const { changes, untouched, lost, conflicts, uncertain, inUse } = plan;
  return { changes, untouched, lost, obstacles: { conflicts, uncertain, inUse } };
}

function offered<Name extends keyof SessionFiles>(files: SessionFiles, name: Name): NonNullable<SessionFiles[Name]> {
  const method = files[name];
  if (!method) throw new SessionHttpError("not_offered", `This server's files offer no ${name} for this session`);
  return method;
}

/** With no scope there are no steps, which stands for all that the session has changed. */
async function stepsOf(call: Call, { step, ...range }: Scope): Promise<{ steps?: FileStep[]; isCovered: boolean }> {
  if (step !== undefined) {
    const { from, to, edits } = await filesOfStep(call, step);
    return { steps: [{ from, to, edits }], isCovered: true };
  }
  if (Object.values(range).every((value) => value === undefined)) return { isCovered: true };
  return readChanges(call.store, call.name, { ...range, signal: readingSignal(call) });
}

/** A client names a step by its event, and never by its snapshots, which might be another session's. */
async function filesOfStep(call: Call, step: number) {
  for await (const event of readSession(call.store, call.name, { after: step - 1, signal: readingSignal(call) })) {
    if (event.seq === step && event.type === "tool_result" && event.files) return event.files;
    break;
  }
  throw new SessionHttpError("not_found", `Event ${step} of session "${call.name}" changed no file`);
}

function wholeLines(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text).subarray(0, maxBytes);
  return bytes.toString("utf8", 0, bytes.lastIndexOf("\n") + 1);
}
