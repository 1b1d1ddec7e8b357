// Whatever changes files first shows what it would do.
import {
  type Applied,
  type ApplyRequest,
  type MergeRequest,
  type Outcome,
  type Scope,
  SessionHttpError,
  type WentBack,
} from "@fairlead/session-http/client";
import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../format.ts";
import { Fold } from "../view/fold.tsx";
import { type Site, SiteContext } from "../view/site.ts";
import { type App, AppContext, isCopy, linkTo, messageOf, randomId } from "./app.ts";
import { InlineChanges } from "./changes.tsx";
import { Dialog } from "./controls.tsx";
import type { Followed } from "./followed.ts";
import { useAction, useLoad } from "./hooks.ts";

const MAX_LISTED = 200;
const OBSTACLES = {
  conflicts: "someone else changed the same lines",
  uncertain: "someone else may have made this change",
  inUse: "a program has it open",
};
const RESTARTS = "Background jobs stop. Commits, and effects outside the folder, stay as they are.";
/** A dialog shows diffs, and no entries. */
const SITE: Site = { isLive: true, idPrefix: "", changes: () => null, child: () => null };

type Choice = MergeRequest & { keepsFiles?: boolean };

interface MergeProps<Result> {
  title: string;
  verb: string;
  attempt(this: void, choice: Choice & { signal?: AbortSignal }): Promise<Result>;
  /** Goes above the files, and below them. */
  intro?(this: void, preview: Result): ComponentChildren;
  outro?(this: void, preview: Result): ComponentChildren;
  /** It has something to do even if no file changes. */
  isConversation?: boolean;
  mayKeepFiles?: boolean;
  onDone?(this: void, result: Result): void;
}

function MergeDialog<Result extends Outcome & Partial<WentBack>>(props: MergeProps<Result>): VNode {
  const { title, verb, attempt, intro, outro, isConversation, mayKeepFiles, onDone } = props;
  const { open } = useContext(AppContext);
  const { run, isBusy, problem } = useAction();
  const [failures, setFailures] = useState(0);
  const { value: preview, error } = useLoad((signal) => attempt({ isPreview: true, signal }), [failures]);
  const blocked = obstaclesOf(preview);
  const has = (kind: string): boolean => blocked.some((one) => one.kind === kind);
  const isForceable = error instanceof SessionHttpError && ["conflict", "not_covered"].includes(error.code);
  const changes = preview?.changes.filter(({ path }) => !blocked.some((one) => one.path === path)) ?? [];
  const isPlain =
    preview && !has("conflicts") && !has("uncertain") && (isConversation || changes.length + blocked.length > 0);
  const main = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => main.current?.focus(), [isPlain]);

  /** "Anyway" is said of the files that are shown as in the way, and not of one that has been saved since. */
  async function attemptAsShown(choice: Choice): Promise<Result> {
    const now = preview && (choice.force || choice.yes) ? obstaclesOf(await attempt({ isPreview: true })) : [];
    const added = now.find(({ path }) => !blocked.some((one) => one.path === path));
    if (added) throw new Error(`${added.path} has been changed meanwhile, so nothing was done`);
    return attempt(choice);
  }
  async function act(choice: Choice): Promise<void> {
    const result = await attemptAsShown(choice).catch((failure: unknown) => {
      setFailures(failures + 1);
      throw failure;
    });
    const notes = notesOn(result);
    open(notes.length > 0 && <Notice title="Not all of it could be done" lines={notes} />);
    onDone?.(result);
  }
  const button = (label: string, choice: Choice, look?: string): VNode => (
    <button
      type="button"
      ref={look === "primary" ? main : undefined}
      class={look}
      aria-disabled={isBusy}
      onClick={() => run(() => act(choice))}
    >
      {label}
    </button>
  );
  const buttons = (
    <>
      {mayKeepFiles && (blocked.length > 0 || isForceable) && button("Keep all files", { keepsFiles: true })}
      {blocked.length > 0 && button(`${verb} the rest`, { partial: true })}
      {(has("conflicts") || has("uncertain") || isForceable) &&
        button(`${verb} anyway`, has("conflicts") || isForceable ? { force: true } : { yes: true }, "danger")}
      {isPlain && button(verb, {}, "primary")}
    </>
  );
  const fates = { added: "is created", changed: "is changed", removed: "is removed" };
  return (
    <Dialog title={title} buttons={buttons} problem={error ? messageOf(error) : problem}>
      {!preview && !error && <p class="note">Looking at the files…</p>}
      {preview && intro?.(preview)}
      {preview && (
        <ul class="plan">
          {blocked.slice(0, MAX_LISTED).map(({ path, why }) => (
            <li class="row wrap">
              <span class="grow path">{path}</span>
              <span class="tag bad">{why}</span>
            </li>
          ))}
          {changes.slice(0, MAX_LISTED).map(({ path, kind }) => (
            <li class="row">
              <span class={`kind ${kind}`} />
              <span class="grow path">{path}</span>
              <span class="note">{fates[kind]}</span>
            </li>
          ))}
          {changes.length > MAX_LISTED && <li class="note">and {count(changes.length - MAX_LISTED, "more file")}</li>}
          {changes.length + blocked.length === 0 && <li class="note">No file would change.</li>}
        </ul>
      )}
      {preview && notesOn(preview).map((note) => <p class="remark warning">{note}</p>)}
      {preview && outro?.(preview)}
    </Dialog>
  );
}

function obstaclesOf(preview: Outcome | undefined): { kind: string; path: string; why: string }[] {
  return Object.entries(OBSTACLES).flatMap(([kind, why]) =>
    (preview?.obstacles?.[kind as keyof typeof OBSTACLES] ?? []).map((path) => ({ kind, path, why })),
  );
}

function notesOn({ untouched, lost = [], movedHead, isPastCrash }: Outcome & Partial<WentBack>): string[] {
  const named = (paths: string[]): string =>
    paths.slice(0, 10).join(", ") + (paths.length > 10 ? `, and ${count(paths.length - 10)} more` : "");
  return [
    isPastCrash && "The session crashed during a call. Edits that you made before it was next opened go back too.",
    movedHead && `Git's HEAD has moved from ${movedHead.from} to ${movedHead.to}, and stays there.`,
    untouched.length > 0 && `Left as it is, since someone else may have changed it or has it open: ${named(untouched)}`,
    lost.length > 0 && `Cannot be brought back, since it could not be kept: ${named(lost)}`,
  ].filter((note) => typeof note === "string");
}

function Notice({ title, lines }: { title: string; lines: string[] }): VNode {
  return (
    <Dialog title={title}>
      {lines.map((line) => (
        <p>{line}</p>
      ))}
    </Dialog>
  );
}

/** Without `to`, it takes back the last run. It names what is on the screen now, so that a retry cannot take back more. */
export function askToUndo({ client, open }: App, session: Followed, to?: number, onDone?: () => void): void {
  const { name, seen, story } = session;
  const intro = (preview: WentBack): ComponentChildren =>
    story.entries
      .flatMap((entry) => (entry.type === "user_message" && entry.seq > preview.to && !entry.isUndone ? entry : []))
      .map(({ text }) => <blockquote class="clip">{text.slice(0, 300)}</blockquote>);
  const outro = (preview: WentBack): ComponentChildren => (
    <SiteContext value={SITE}>
      {preview.changes.length > 0 && (
        <Fold summary="The changes that are taken back">
          <InlineChanges session={session} scope={{ after: preview.to }} />
        </Fold>
      )}
      <p class="note">The conversation goes back too, and Redo brings both back. {RESTARTS}</p>
    </SiteContext>
  );
  const title = to === undefined ? "Undo the last run?" : "Go back to this point?";
  open(
    <MergeDialog
      key={title}
      title={title}
      verb="Undo"
      attempt={(choice) => client.undo(name, { ...choice, to, seen })}
      intro={intro}
      outro={outro}
      onDone={onDone}
      isConversation
      mayKeepFiles
    />,
  );
}

export function askToRedo({ client, open }: App, { name, seen }: Followed): void {
  open(
    <MergeDialog
      key="redo"
      title="Redo what was taken back?"
      verb="Redo"
      attempt={(choice) => client.redo(name, { ...choice, seen })}
      isConversation
    />,
  );
}

/** Without `paths`, it puts back what was taken back. */
export function askToTakeBack({ client, open }: App, { name, seen }: Followed, scope: Scope, paths?: string[]): void {
  const outro = (): VNode => <p class="note">The conversation and the other files stay as they are. {RESTARTS}</p>;
  const [title, verb] = paths ? ["Take back this file?", "Take back"] : ["Reverse that change?", "Reverse"];
  open(
    <MergeDialog
      key={title}
      title={title}
      verb={verb}
      attempt={(choice) => client.takeBack(name, { ...choice, ...scope, paths, seen })}
      outro={outro}
    />,
  );
}

export function askToApply(app: App, session: Followed, way: Pick<ApplyRequest, "isBack" | "toRoot"> = {}): void {
  const { client, open, project } = app;
  const { isBack } = way;
  const offer = (label: string, other: typeof way): VNode => (
    <p>
      <button type="button" onClick={() => askToApply(app, session, { ...way, ...other })}>
        {label}
      </button>
    </p>
  );
  const takeBack = !isBack && offer("Take back the last apply", { isBack: true });
  const intro = ({ workspace }: Applied): VNode =>
    isCopy(project, workspace) ? (
      <p>
        In the folder of <b>{session.entry.forkedFrom}</b>, which is a copy too:
      </p>
    ) : (
      <p>
        In <code>{workspace}</code>:
      </p>
    );
  const outro = ({ changes, workspace }: Applied): VNode => (
    <>
      {!isBack && isCopy(project, workspace) && offer("Apply to the project's folder instead", { toRoot: true })}
      {changes.length === 0 && takeBack}
    </>
  );
  const onDone = (applied: Applied): void => {
    const lines = [`${count(applied.changes.length, "file")} changed in ${applied.workspace}.`, ...notesOn(applied)];
    open(
      <Dialog title={isBack ? "Taken back" : "Applied"}>
        {lines.map((line) => (
          <p>{line}</p>
        ))}
        {takeBack}
      </Dialog>,
    );
  };
  const [title, verb] = isBack ? ["Take back the last apply?", "Take back"] : ["Apply these changes?", "Apply"];
  // It names its first preview, so that it applies no later work, and a retry cannot take back a second apply.
  let version: string | undefined;
  async function attempt(choice: Choice): Promise<Applied> {
    const applied = await client.apply(session.name, { ...choice, ...way, version });
    version ??= applied.version;
    return applied;
  }
  open(<MergeDialog key={JSON.stringify(way)} {...{ title, verb, attempt, intro, outro, onDone }} />);
}

/** Without `at`, it forks at the end. */
export function ForkDialog({ session, at }: { session: string; at?: number }): VNode {
  const { client, go, open, refreshList } = useContext(AppContext);
  const { run, isBusy, problem } = useAction();
  const [name, setName] = useState(() => `${session.slice(0, 180).toWellFormed()}-${randomId(2)}`);
  async function fork(): Promise<void> {
    const forked = await client.fork(session, { name: name.trim(), at });
    refreshList();
    go(linkTo(forked.name));
    open(
      forked.warnings.length > 0 && <Notice title="The fork's folder is not an exact copy" lines={forked.warnings} />,
    );
  }
  return (
    <Dialog
      title={at === undefined ? "Fork this session" : "Fork from this point"}
      problem={problem}
      onSubmit={() => run(fork)}
      buttons={
        <button class="primary" aria-disabled={isBusy}>
          Fork
        </button>
      }
    >
      <p>
        The new session gets this conversation and a copy of the files, in a folder of its own. Apply brings its work
        back.
      </p>
      <label>
        Name
        <input required maxLength={200} value={name} onInput={({ currentTarget }) => setName(currentTarget.value)} />
      </label>
    </Dialog>
  );
}

export function StopElsewhereDialog({ session }: { session: string }): VNode {
  const { client, open } = useContext(AppContext);
  const { run, problem } = useAction();
  const stop = (): void => run(() => client.abort(session, { force: true }).then(() => open()));
  return (
    <Dialog
      title="Another process has this session"
      problem={problem}
      onSubmit={stop}
      buttons={<button class="danger">Stop it anyway</button>}
    >
      <p>That process is alive, and will lose the session.</p>
    </Dialog>
  );
}
