import type { Entry } from "@fairlead/live-session/story";
import type { ReviewedFile, Scope } from "@fairlead/session-http/client";
import type { ComponentChildren, VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { describeUsage } from "../format.ts";
import { type Site, SiteContext } from "../view/site.ts";
import { Timeline } from "../view/timeline.tsx";
import { type App, AppContext, isCopy, linkTo, messageOf } from "./app.ts";
import { ChangesView, InlineChanges } from "./changes.tsx";
import { Back, Problem } from "./controls.tsx";
import { askToApply, askToRedo, askToTakeBack, askToUndo, ForkDialog } from "./dialogs.tsx";
import { EVENTS_PER_PAGE, Followed } from "./followed.ts";
import { useWatched, useWork } from "./hooks.ts";
import { Status } from "./list.tsx";
import { reveal } from "./scrolling.ts";
import { Composer, offerText, Talk } from "./talk.tsx";
import { Activity, Waits } from "./waits.tsx";

/** `changes` says which are shown in place of the conversation. */
export function SessionScreen({ name, changes }: { name: string; changes: string | undefined }): VNode {
  const app = useContext(AppContext);
  const [state, setState] = useState<{ session?: Followed; error?: unknown }>({});
  const [attempts, setAttempts] = useState(0);
  useWork(
    (signal) => {
      const follow = async (): Promise<void> => {
        const session = new Followed(app, await app.client.history(name, { limit: EVENTS_PER_PAGE, signal }), signal);
        setState({ session });
        await session.follow();
      };
      follow().catch((error: unknown) => signal.aborted || setState({ error }));
    },
    [attempts],
  );
  if (state.session) return <Session session={state.session} changes={changes} />;
  if (!state.error) return <p class="card note">Loading…</p>;
  return (
    <div class="card">
      <div class="row">
        <Back />
        <h1>{name} cannot be shown</h1>
      </div>
      <Problem text={messageOf(state.error)} />
      <p>
        <button onClick={() => (setState({}), setAttempts(attempts + 1))}>Try again</button>
      </p>
    </div>
  );
}

function Session({ session, changes }: { session: Followed; changes: string | undefined }): VNode {
  const app = useContext(AppContext);
  useWatched(session);
  const { name, entry, story, isBusy } = session;
  const { parent, label } = entry;
  const [hasTimeline, setTimeline] = useState(false);
  // A sub-agent is only shown: its parent takes its messages and answers.
  const isOwn = parent === undefined;
  const onTakeBack =
    isOwn && !isBusy
      ? (scope: Scope, { path, movedFrom }: ReviewedFile) =>
          askToTakeBack(app, session, scope, movedFrom === undefined ? [path] : [path, movedFrom])
      : undefined;
  const site = useMemo(
    (): Site => ({
      isLive: true,
      idPrefix: "e",
      changes: (scope) => (
        <>
          <InlineChanges session={session} scope={scope} onTakeBack={onTakeBack} />
          <a class="note" href={linkTo(name, { changes: Object.entries(scope).flat().join("-") })}>
            Open in Changes
          </a>
        </>
      ),
      child: (_call, child) => (
        <p class="remark">
          <a href={linkTo(child)}>Sub-agent {child}</a>
        </p>
      ),
      actions: (entry) => isOwn && actionsOn(entry, app, session),
    }),
    [app, isBusy],
  );
  const lastCounted = story.entries.findLast(({ type, isUndone }) => type === "user_message" && !isUndone)?.seq ?? 0;
  const mayRedo =
    story.status === "rewound" &&
    story.entries.some(
      ({ type, seq, isUndone }) =>
        isUndone && seq > lastCounted && !["rewound", "session_opened", "warning"].includes(type),
    );
  const mayUndo = lastCounted > 0 || session.edges[0] !== 0;
  const inCopy = isCopy(app.project, label);
  const facts = [
    name,
    entry.model,
    describeUsage(entry.usage),
    label !== app.project?.folder && !inCopy && label,
    entry.problem,
  ]
    .filter(Boolean)
    .join(" · ");

  function onMark(event: MouseEvent): void {
    const id = (event.target as Element).getAttribute("href")?.slice(1);
    event.preventDefault();
    if (id) reveal(document.getElementById(id), "center");
  }
  return (
    <SiteContext value={site}>
      <header>
        <div class="row">
          <Back />
          <div class="grow">
            <h1 class="clip">{entry.firstMessage ?? name}</h1>
            <div class="row note">
              <Status status={session.status} />
              {entry.forkedFrom !== undefined && (
                <span class="tag clip">
                  Fork of <a href={linkTo(entry.forkedFrom)}>{entry.forkedFrom}</a>
                </span>
              )}
              {entry.forkedFrom === undefined && inCopy && (
                <span class="tag" title={label}>
                  In a copy
                </span>
              )}
              <span class="clip" title={facts}>
                {facts}
              </span>
            </div>
          </div>
        </div>
        <div class="row wrap">
          <nav class="row grow tabs" aria-label="Views">
            <a href={linkTo(name)} data-key="c" aria-current={changes === undefined ? "page" : undefined}>
              Conversation
            </a>
            <a
              href={linkTo(name, { changes: entry.forkedFrom === undefined ? "all" : "fork" })}
              data-key="d"
              aria-current={changes === undefined ? undefined : "page"}
            >
              Changes
            </a>
          </nav>
          <div class="row actions">
            {changes === undefined && (
              <button
                class="quiet wide"
                data-key="t"
                aria-pressed={hasTimeline}
                onClick={() => setTimeline(!hasTimeline)}
              >
                Timeline
              </button>
            )}
            {isOwn && (
              <>
                <button data-key="u" disabled={isBusy || !mayUndo} onClick={() => askToUndo(app, session)}>
                  Undo
                </button>
                <button data-key="r" disabled={!mayRedo} onClick={() => askToRedo(app, session)}>
                  Redo
                </button>
                <button data-key="f" onClick={() => app.open(<ForkDialog session={name} />)}>
                  Fork
                </button>
                {(inCopy || (entry.forkedFrom !== undefined && app.project?.offersCopies)) && (
                  <button class="primary" data-key="a" disabled={isBusy} onClick={() => askToApply(app, session)}>
                    Apply
                  </button>
                )}
              </>
            )}
          </div>
        </div>
        {hasTimeline && changes === undefined && (
          <div class="marks" onClick={onMark}>
            <Timeline entries={story.entries} />
          </div>
        )}
      </header>
      <Talk session={session} isHidden={changes !== undefined} />
      {changes !== undefined && <ChangesView session={session} choice={changes} onTakeBack={onTakeBack} />}
      <footer>
        {isBusy && <Activity session={session} />}
        {isOwn && <Waits session={name} waits={[...story.waits.values()]} />}
        {isOwn ? (
          <Composer session={session} />
        ) : (
          <p class="note">
            A sub-agent of <a href={linkTo(parent)}>{parent}</a>.
          </p>
        )}
      </footer>
    </SiteContext>
  );
}

function actionsOn(entry: Entry, app: App, session: Followed): ComponentChildren {
  const button = (label: string, act: () => void, look = "quiet extra"): VNode => (
    <button class={look} onClick={act}>
      {label}
    </button>
  );
  const { name, isBusy } = session;
  if (entry.type === "user_message") {
    const edit = (): void => offerText(name, entry.text);
    if (entry.isCleared) return button("Edit", edit, "quiet");
    return (
      !(isBusy || entry.isSteer || entry.isUndone || entry.isFollowUp) &&
      button("Go back and edit", () => askToUndo(app, session, entry.seq - 1, edit))
    );
  }
  if (entry.type === "warning" && entry.code === "taken_back")
    return (
      !isBusy &&
      !entry.isUndone &&
      button("Reverse", () => askToTakeBack(app, session, { after: entry.seq - 2, through: entry.seq }), "quiet")
    );
  const seq =
    entry.type === "result"
      ? entry.seq
      : entry.type === "tool_call" && !entry.parentCallId
        ? entry.result?.seq
        : undefined;
  return (
    seq !== undefined && (
      <span>
        {!isBusy && button("Back to here", () => askToUndo(app, session, seq))}
        {button("Fork here", () => app.open(<ForkDialog session={name} at={seq} />))}
      </span>
    )
  );
}
