// Messages and replies come first. The steps between them, and whatever was taken back, are folded away.
import type { Entry, EntryOf } from "@fairlead/live-session/story";
import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { count, describeUsage } from "../format.ts";
import { Call, Figures } from "./call.tsx";
import { Fold } from "./fold.tsx";
import { Markdown } from "./markdown.ts";
import { idOf, SiteContext } from "./site.ts";
import { describeEntry, describeStatus, summariseSteps } from "./wording.ts";

/** Up to so many steps are shown as they are. */
const FEW_STEPS = 3;

interface ConversationProps {
  entries: readonly Entry[];
  /** The last steps are under way. */
  isBusy?: boolean;
  /** No fold reaches across one of these `seq`s, so that earlier events change nothing that is on the screen. */
  edges?: readonly number[];
  isTakenBack?: boolean;
}

export function Conversation({ entries, isBusy, edges = [], isTakenBack }: ConversationProps): VNode {
  const site = useContext(SiteContext);
  const blocks: { kind: "alone" | "steps" | "undone"; first: Entry; entries: Entry[] }[] = [];
  // A steer is shown where the model got it.
  const placeOf = (entry: Entry): number =>
    entry.type === "user_message" && entry.comesAfter ? entry.comesAfter + 0.5 : entry.seq;
  for (const entry of entries.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    const kind = entry.isUndone && !isTakenBack ? "undone" : isStep(entry) ? "steps" : "alone";
    const last = blocks.at(-1);
    const isSamePage = edges.every((edge) => entry.seq > edge === (last?.first.seq ?? 0) > edge);
    if (last?.kind === kind && kind !== "alone" && isSamePage) last.entries.push(entry);
    else blocks.push({ kind, first: entry, entries: [entry] });
  }
  return (
    <>
      {blocks.map(({ kind, first, entries: own }, at) => {
        const key = `${kind} ${idOf(site, first)}`;
        if (kind === "alone") return <Row key={key} entry={first} />;
        if (kind === "undone" && own.some((entry) => !isStep(entry) || isVisibleStep(entry)))
          return <Undone key={key} entries={own} />;
        const rows = own.map((entry) => <Row key={idOf(site, entry)} entry={entry} />);
        const shown = own.filter(isVisibleStep).length;
        const look = shown === 0 ? "steps none" : shown <= FEW_STEPS ? "steps few" : "steps";
        const isOpen = shown <= FEW_STEPS || (isBusy && at === blocks.length - 1);
        return (
          <Fold
            key={key}
            class={look}
            isOpen={isOpen}
            isEager
            summary={shown > FEW_STEPS && <span class="clip">{summariseSteps(own)}</span>}
          >
            {rows}
          </Fold>
        );
      })}
    </>
  );
}

function isStep(entry: Entry): boolean {
  switch (entry.type) {
    case "model_reply":
      return entry.text.trim() === "" || !!(entry.isCompaction || entry.aside);
    case "model_failed":
      return !entry.text;
    case "tool_call":
      return !entry.result?.parts && entry.child === undefined;
    case "rewound":
      return !entry.keepsFiles;
    default:
      return !["user_message", "result", "warning", "forked"].includes(entry.type);
  }
}

function isVisibleStep(entry: Entry): boolean {
  if (entry.type === "model_reply") return entry.text.trim() !== "";
  return entry.type === "tool_call" ? !isSubmit(entry) : describeEntry(entry) !== undefined;
}

/** Its argument is the result's answer. */
function isSubmit({ name, result }: EntryOf<"tool_call">): boolean {
  return name === "submit" && result?.isError === false;
}

function Undone({ entries }: { entries: Entry[] }): VNode {
  const [first, ...others] = entries.filter((entry) => entry.type === "user_message");
  const summary = (
    <span class="clip">
      <b>Taken back</b> {first?.text.slice(0, 200) ?? summariseSteps(entries)}
      {others.length > 0 && `, and ${count(others.length, "more message")}`}
    </span>
  );
  return (
    <Fold class="undone" isEager summary={summary}>
      <div class="conversation">
        <Conversation entries={entries} isTakenBack />
      </div>
    </Fold>
  );
}

function Row({ entry }: { entry: Entry }): VNode {
  const site = useContext(SiteContext);
  const id = idOf(site, entry);
  if (isStep(entry) && !isVisibleStep(entry)) return <span id={id} />;
  switch (entry.type) {
    case "user_message": {
      const state = entry.isCleared ? "Not sent" : entry.isQueued ? "Queued" : "Delivered";
      const detail = entry.isCleared ? (
        "The run ended first"
      ) : entry.isQueued ? (
        "The model gets it after this step"
      ) : (
        <Time at={entry.at} />
      );
      return (
        <Message id={id} text={entry.text} state={state} detail={detail} actions={site.actions?.(entry)}>
          <Figures parts={entry.parts} alt="An image in the message" />
        </Message>
      );
    }
    case "model_reply":
      return isStep(entry) ? (
        <Fold
          id={id}
          class="call"
          summary={entry.isCompaction ? "The older conversation was summarised" : "A reply on the side"}
        >
          <div class="inside">
            <Markdown text={entry.text} />
          </div>
        </Fold>
      ) : (
        <article id={id} class="reply">
          <Markdown text={entry.text} />
        </article>
      );
    case "tool_call":
      return <Call call={entry} />;
    case "result":
      return <Result id={id} result={entry} />;
    default:
      return entry.type === "model_failed" && entry.text ? (
        <article id={id} class="reply">
          <Markdown text={entry.text} />
          <p class="note">The reply broke off here.</p>
        </article>
      ) : (
        <div id={id} class={`remark row wrap ${entry.type}`}>
          <p>{describeEntry(entry)}</p>
          {site.actions?.(entry)}
        </div>
      );
  }
}

interface MessageProps {
  id?: string;
  text: string;
  state: "Sending" | "Queued" | "Delivered" | "Not sent";
  detail?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Message({ id, text, state, detail, actions, children }: MessageProps): VNode {
  return (
    <article id={id} class="message" data-state={state}>
      <div class="bubble">
        <p>{text}</p>
        {children}
      </div>
      <div class="row wrap note">
        {actions}
        <span>
          <b>{state}</b>
          {detail && <> · {detail}</>}
        </span>
      </div>
    </article>
  );
}

function Result({ id, result }: { id: string; result: EntryOf<"result"> }): VNode {
  const site = useContext(SiteContext);
  const { reason, answer, error, usage, turns, files, seq } = result;
  const paths = files?.changes.slice(0, 5).map(({ path }) => path);
  return (
    <article id={id} class="result">
      {error === undefined ? (
        reason === "completed" && !result.isSaid && <Markdown text={answer} />
      ) : (
        <p class="failure">{error}</p>
      )}
      {!!files?.count && (
        <Fold
          class="call changed"
          summary={
            <>
              <b>Changed {count(files.count, "file")}</b>
              <code class="grow clip">{paths?.join("  ")}</code>
            </>
          }
        >
          <div class="inside">{site.changes({ run: seq }, files)}</div>
        </Fold>
      )}
      <div class="row wrap note">
        <span class={`status ${reason}`}>{describeStatus(reason)}</span>
        <span class="grow">
          {count(turns, "turn")} · {describeUsage(usage)}
        </span>
        {site.actions?.(result)}
      </div>
    </article>
  );
}

function Time({ at }: { at: number }): VNode {
  const { isLive } = useContext(SiteContext);
  const date = new Date(at);
  const iso = date.toISOString();
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  const shown = isLive
    ? date.toLocaleString(undefined, { dateStyle, timeStyle: "short" })
    : `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
  return <time dateTime={iso}>{shown}</time>;
}
