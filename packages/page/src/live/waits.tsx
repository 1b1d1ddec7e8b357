// What the run waits for: the model, a tool, or the user.
import type { Wait } from "@fairlead/live-session/host";
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { Fields } from "../view/call.tsx";
import { Diff } from "../view/diff.tsx";
import { FileCard } from "../view/files.tsx";
import { subjectOf } from "../view/wording.ts";
import { AppContext } from "./app.ts";
import { focusField, Problem } from "./controls.tsx";
import type { Followed } from "./followed.ts";
import { useAction, useLoad, useNow, useWatched } from "./hooks.ts";
import { keep, kept, recall } from "./kept.ts";

const SILENT_MS = 10_000;

export function Activity({ session }: { session: Followed }): VNode {
  const now = useNow(1000);
  const { what, since, isStill } = describeActivity(session, now);
  const seconds = Math.max(0, Math.floor((now - since) / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  return (
    <div id="activity" class="row note">
      <span class={isStill ? "status waiting" : "spinner"} />
      <span class="clip" role="status">
        {what}
      </span>
      <span role="timer">
        {hours > 0
          ? `${hours} h ${minutes % 60} min`
          : minutes > 0
            ? `${minutes} min ${seconds % 60} s`
            : `${seconds} s`}
      </span>
    </div>
  );
}

function describeActivity(
  { story, status, entry, steppedAt, heardAt }: Followed,
  now: number,
): { what: string; since: number; isStill?: true } {
  const since = steppedAt || entry.updatedAt;
  const [[wait], [draft], call] = [story.waits.values(), story.drafts.values(), [...story.calls.values()].at(-1)];
  if (status === "queued") return { what: "Waiting for a worker", since: entry.updatedAt };
  if (status === "interrupted")
    return { what: "Its process has died. A message continues the run", since, isStill: true };
  if (wait) {
    const opened = story.entries.findLast((other) => other.type === "wait_opened" && other.id === wait.id);
    return {
      what: `Waiting for your ${wait.kind === "approval" ? "approval" : "answer"}`,
      since: opened?.at ?? since,
      isStill: true,
    };
  }
  if (call) return { what: `Running ${call.name}: ${subjectOf(call)}`, since: call.start };
  if (draft && now - heardAt > SILENT_MS) return { what: "The model has gone silent", since: heardAt };
  if (draft) return { what: `The model is ${draft.text ? "writing" : "thinking"}`, since };
  const last = story.entries.findLast(({ type }) => type !== "user_message");
  const isRetry = last?.type === "model_failed" && last.retryInMs !== undefined;
  return { what: isRetry ? `Trying the model again, attempt ${last.attempt + 1}` : "Waiting for the model", since };
}

/** One at a time, so that its buttons are always in sight. */
export function Waits({ session, waits }: { session: string; waits: Wait[] }): VNode | null {
  const [chosen, choose] = useState<string>();
  const at = Math.max(
    0,
    waits.findIndex(({ id }) => id === chosen),
  );
  const wait = waits[at];
  const pager = waits.length > 1 && (
    <button type="button" class="quiet" onClick={() => choose(waits[(at + 1) % waits.length]?.id)}>
      {at + 1} of {waits.length} · Next
    </button>
  );
  return wait ? <WaitForm key={wait.id} session={session} wait={wait} pager={pager} /> : null;
}

function WaitForm({ session, wait, pager }: { session: string; wait: Wait; pager: VNode | false }): VNode {
  const { client } = useContext(AppContext);
  const { id, kind, name, arguments: input, details, offer } = wait;
  const { run, isBusy, problem } = useAction();
  useWatched(kept);
  const draft = `answer:${session}:${id}`;
  const text = recall(draft);
  const [isApproval, isHost] = [kind === "approval", kind === "connect" && name === kind];
  const isEdit = isApproval && /^(edit|write)$/i.test(name);
  const review = useLoad((signal) => (isEdit ? client.reviewWait(session, id, { signal }) : undefined), []);
  const [file, isLoading] = [review.value?.file, isEdit && !review.value && !review.error];
  const answer = (given: unknown): void =>
    run(() => client.answer(session, id, given).then(() => (keep(draft, ""), focusField())));
  const choice = (label: string, given: unknown, look = ""): VNode => (
    <button
      type="button"
      class={look}
      disabled={isLoading}
      aria-disabled={isBusy}
      title={label}
      onClick={() => answer(given)}
    >
      {label}
    </button>
  );
  const field = {
    class: "grow",
    value: text,
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) => keep(draft, currentTarget.value),
  };
  return (
    <form
      class="wait"
      aria-label={`${name} waits`}
      onSubmit={(event) => (event.preventDefault(), answer(isApproval ? text.trim() || false : text.trim()))}
    >
      <div class="row">
        <p class="grow">
          {isHost ? (
            <>
              A command wants to connect to <b>{String(input.host)}</b>.
            </>
          ) : isApproval ? (
            <>
              Allow <b>{name}</b>?
            </>
          ) : (
            <>
              <b>{name}</b> waits for an answer ({kind})
            </>
          )}
          {wait.session !== undefined && <span class="note"> in the sub-agent {wait.session}</span>}
        </p>
        {pager}
      </div>
      {!isHost && (
        <div class="subject">
          {file?.diff ? (
            <FileCard file={file} isOpen>
              <Diff path={file.path} diff={file.diff} />
            </FileCard>
          ) : isLoading ? (
            <p class="note">Loading…</p>
          ) : (
            <Fields fields={details === undefined ? input : { details }} />
          )}
        </div>
      )}
      <div class="row wrap buttons">
        {isHost && [
          choice("Deny", "no", "danger"),
          choice("Allow for this project", "project"),
          choice("Allow once", "once", "primary"),
        ]}
        {isApproval && (
          <>
            <input {...field} aria-label="Reason for a refusal" placeholder="Reason, if you deny" />
            <button class="danger">Deny</button>
            {offer !== undefined && choice(`Always allow ${offer} in this project`, { always: true }, "offer")}
            {choice("Approve", true, "primary")}
          </>
        )}
        {!isHost && !isApproval && (
          <>
            <input {...field} aria-label="Answer" required />
            <button class="primary">Answer</button>
          </>
        )}
      </div>
      <Problem text={problem} />
    </form>
  );
}
