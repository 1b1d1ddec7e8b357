// The conversation with what is under way, and the field for the next message.
import { SessionHttpError } from "@fairlead/session-http/client";
import type { VNode } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Conversation, Message } from "../view/conversation.tsx";
import { Markdown } from "../view/markdown.ts";
import { AppContext } from "./app.ts";
import { DraftField, focusField, Problem } from "./controls.tsx";
import { StopElsewhereDialog } from "./dialogs.tsx";
import type { Followed } from "./followed.ts";
import { useAction, useWatched, useWork } from "./hooks.ts";
import { keep, kept, recall } from "./kept.ts";
import { forget, send, unsent } from "./outbox.ts";
import { keepAtEnd } from "./scrolling.ts";

const MAX_OUTPUT_CHARS = 8192;
const MAX_REASONING_CHARS = 300;

/** Adds to the draft, which is never replaced. */
export function offerText(session: string, text: string): void {
  keep(`draft:${session}`, [recall(`draft:${session}`), text].filter(Boolean).join("\n\n"));
  focusField();
}

export function Talk({ session, isHidden }: { session: Followed; isHidden: boolean }): VNode {
  const { story, seen, edges, isBusy, notices } = session;
  const { run, problem } = useAction();
  const scroller = useRef<HTMLDivElement>(null);
  const place = useRef<{ element: Element; top: number }>(null);
  useWork((signal) => keepAtEnd(scroller.current as HTMLElement, signal), []);
  // A piece of a reply draws only that reply again.
  const stored = useMemo(
    () => (
      <Conversation
        entries={story.entries.filter((entry) => entry.type !== "user_message" || !entry.isQueued)}
        isBusy={isBusy}
        edges={edges}
      />
    ),
    [story, seen, isBusy],
  );

  function showEarlier(): Promise<void> {
    const element = [...document.querySelectorAll("[role=log] > *")].find(({ clientHeight }) => clientHeight > 0);
    place.current = element ? { element, top: element.getBoundingClientRect().top } : null;
    return session.loadEarlier();
  }
  useLayoutEffect(() => {
    const { element, top = 0 } = place.current ?? {};
    if (element?.isConnected) scroller.current?.scrollBy(0, element.getBoundingClientRect().top - top);
  }, [story]);

  const lastLines = (text: string): string => text.slice(-MAX_OUTPUT_CHARS).trimEnd().split("\n").slice(-12).join("\n");
  return (
    <div
      id="scroller"
      class={isHidden ? "away" : undefined}
      inert={isHidden}
      ref={scroller}
      tabIndex={0}
      role="region"
      aria-label="Conversation"
    >
      <div class="conversation">
        {edges[0] !== 0 && (
          <button class="more" onClick={() => run(showEarlier)}>
            Show earlier
          </button>
        )}
        <Problem text={problem} />
        <div class="conversation" role="log">
          {stored}
        </div>
        {Array.from(story.outputs, ([id, text]) => (
          <pre key={id} class="output">
            <code>{lastLines(text)}</code>
          </pre>
        ))}
        {Array.from(story.children, ([name, { calls }]) => (
          <p class="remark">
            Sub-agent {name}: {Array.from(calls.values(), (call) => call.name).join(", ") || "working"}
          </p>
        ))}
        {Array.from(story.drafts, ([id, { text, reasoning }]) => (
          <article key={id} class="reply">
            {text ? <Markdown text={text} /> : <p class="remark">{reasoning.slice(-MAX_REASONING_CHARS)}</p>}
          </article>
        ))}
        {notices.map((text) => (
          <p class="remark warning">{text}</p>
        ))}
        <Conversation entries={story.pending.filter(({ isQueued }) => isQueued)} />
        <Outbox name={session.name} />
      </div>
    </div>
  );
}

function Outbox({ name }: { name: string }): VNode {
  const { hastyClient } = useContext(AppContext);
  useWatched(kept);
  return (
    <>
      {unsent(name).map(({ id, text, isSending, problem }) => {
        const isStuck = !isSending || problem !== undefined;
        const actions = isStuck && (
          <>
            <button class="quiet" onClick={() => (offerText(name, text), forget(name, id))}>
              Edit
            </button>
            {!isSending && (
              <button class="quiet" onClick={() => send(hastyClient, name, text, id)}>
                Send again
              </button>
            )}
          </>
        );
        const detail = problem && isSending ? `${problem}. Trying again` : problem;
        return (
          <Message key={id} text={text} state={isStuck ? "Not sent" : "Sending"} detail={detail} actions={actions} />
        );
      })}
    </>
  );
}

export function Composer({ session: { name, isBusy } }: { session: Followed }): VNode {
  const { client, hastyClient, open } = useContext(AppContext);
  const { run, problem } = useAction();
  const draft = `draft:${name}`;
  useLayoutEffect(() => (document.querySelector(".review") ? undefined : focusField()), []);

  function submit(event: Event): void {
    event.preventDefault();
    if (recall(draft).trim() === "") return;
    send(hastyClient, name, recall(draft));
    keep(draft, "");
    document.getElementById("scroller")?.scrollTo({ top: 1e9 });
  }
  async function stop(): Promise<void> {
    try {
      await client.abort(name);
    } catch (error) {
      if (!(error instanceof SessionHttpError && error.code === "busy")) throw error;
      open(<StopElsewhereDialog session={name} />);
    }
  }
  return (
    <>
      <Problem text={problem} />
      <form id="composer" onSubmit={submit}>
        <DraftField name={draft} aria-label="Message" placeholder={isBusy ? "Steer the run" : "Send a message"} />
        {isBusy && (
          <button type="button" class="danger" onClick={() => run(stop)}>
            Stop
          </button>
        )}
        <button class="primary">{isBusy ? "Steer" : "Send"}</button>
      </form>
    </>
  );
}
