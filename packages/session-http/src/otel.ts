// Spans by OpenTelemetry's conventions for generative AI. They are made from the journal, with the journal's times.
// So a run is one trace, however many hosts it took and however long it waited.
import type { Store } from "@fairlead/durable-outbox";
import { describeSession, readSession, type StoredEvent, watchSession } from "@fairlead/live-session/host";
import {
  type Context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { type Draft, type DraftOptions, Drafts } from "./trace/drafts.ts";

export interface TraceOptions {
  tracer: Tracer;
  /** Leaves out the spans that ended at this `seq` or before. Default 0. */
  after?: number;
  /**
   * The same for the sub-agents that were at work, by their sessions' names. Without `follow`, give `{}` at first to
   * get the spans of one that is still at work.
   */
  afterInChildren?: Record<string, number>;
  /** Waits for further spans until `signal` aborts. */
  follow?: boolean;
  /** Adds messages, tool arguments and results, and the text of errors, each cut at 16,384 characters. Default false. */
  includesContent?: boolean;
  /** For `gen_ai.provider.name`. Default: `anthropic` or `openai`, by the API that the session speaks. */
  provider?: string;
  /**
   * Gets the `seq` of each run's result once its spans have ended, and that of the last span if tracing stops in
   * mid-run. Store both values, and give them as `after` and `afterInChildren` next time.
   */
  onTraced?(this: void, seq: number, inChildren: Record<string, number>): void | Promise<void>;
  signal?: AbortSignal;
}

/** Gives the context of a span, and starts the spans around it. */
type Outer = () => Context;

/**
 * Makes a trace of each run, and ends each span as its call ends. It only reads, so any process may run the session.
 *
 * By OpenTelemetry's GenAI conventions, an `invoke_agent` span lies over the `chat` and `execute_tool` spans, with a
 * sub-agent under the call that started it. Crashes and waits are span events. The times are the journal's, so a run is
 * one trace even if it moved between hosts. If tracing stops in mid-run, the span ends with `fairlead.is_unfinished`,
 * and the rest is a second trace with the same `fairlead.run.seq`.
 */
export async function traceSession(store: Store, name: string, options: TraceOptions): Promise<void> {
  const { tracer, after = 0, follow, signal } = options;
  const shared: DraftOptions = { includesContent: options.includesContent ?? false, provider: options.provider };
  /** A span is started only when it ends, or one inside it does. */
  const started = new Map<Draft, Span>();
  /** How far the sub-agent of each open call has been read. */
  const children = new Map<Draft, Drafts>();
  /** How far the spans of those sub-agents have been sent. */
  const sent = new Map(Object.entries(options.afterInChildren ?? {}));
  const watchers = new Map<Draft, AbortController>();
  const root = new Drafts(name, shared);
  let [lastEnd, unreportedSeq] = [0, 0];
  let childMoved = Promise.withResolvers<undefined>();
  /** The root's events up to `after` have been passed. */
  let isPast = false;

  function start(draft: Draft, outer: Outer): Span {
    const { attributes, parent } = draft;
    const kind = draft.isModelCall ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const context = parent ? inside(parent, outer) : outer;
    const span =
      started.get(draft) ??
      tracer.startSpan(draft.name, { kind, attributes, startTime: new Date(draft.start) }, context());
    started.set(draft, span);
    return span;
  }

  function inside(draft: Draft, outer: Outer): Outer {
    return () => trace.setSpan(ROOT_CONTEXT, start(draft, outer));
  }

  function finish(draft: Draft, span: Span, end: number): void {
    const { error } = draft;
    span.setAttributes(draft.attributes);
    for (const event of draft.events) span.addEvent(event.name, event.attributes, new Date(event.at));
    if (error)
      span.setAttribute("error.type", error.type).setStatus({ code: SpanStatusCode.ERROR, message: error.text });
    span.end(new Date(end));
    started.delete(draft);
  }

  async function take(drafts: Drafts, event: StoredEvent, outer: Outer): Promise<Draft[]> {
    const ended = drafts.add(event);
    const isNew = isPast && event.seq > (sent.get(drafts.name) ?? 0);
    for (const draft of ended) {
      if (isNew) {
        await takeChild(drafts, draft, outer, Number.POSITIVE_INFINITY);
        finish(draft, start(draft, outer), (lastEnd = draft.end));
        unreportedSeq = root.seq;
        if (drafts !== root) sent.set(drafts.name, event.seq);
      }
      sent.delete(draft.childSession ?? "");
      children.delete(draft);
      watchers.get(draft)?.abort();
      watchers.delete(draft);
    }
    // So the root's `seq` alone says what has been sent of a sub-agent that waits.
    if (event.type === "waiting") for (const call of drafts.openCalls) await takeChild(drafts, call, outer, event.at);
    return ended;
  }

  async function takeChild(parent: Drafts, call: Draft, outer: Outer, until: number): Promise<void> {
    const { childSession: child } = call;
    // A child that was aborted at once has no journal, and its name may be another session's.
    if (child === undefined || (await describeSession(store, child))?.parent !== parent.name) return;
    const drafts = children.get(call) ?? new Drafts(child, shared);
    children.set(call, drafts);
    for await (const event of readSession(store, child, { after: drafts.seq, signal })) {
      if (event.at > until) break;
      await take(drafts, event, inside(call, outer));
    }
  }

  /** Sends what the sub-agents that are still at work have done so far. */
  async function takeOpenChildren(parent: Drafts, outer: Outer): Promise<void> {
    for (const call of parent.openCalls) {
      await takeChild(parent, call, outer, Number.POSITIVE_INFINITY);
      const drafts = children.get(call);
      if (follow && call.childSession !== undefined && !watchers.has(call))
        watchers.set(call, watch(call.childSession, drafts?.seq));
      if (drafts) await takeOpenChildren(drafts, inside(call, outer));
    }
  }

  function watch(child: string, seq: number | undefined): AbortController {
    const watcher = new AbortController();
    (async () => {
      for await (const event of watchSession(store, child, { after: seq, signal: watcher.signal }))
        if ("seq" in event) childMoved.resolve(undefined);
      // The next read of that child meets the same failure.
    })().catch(() => {});
    return watcher;
  }

  const outermost: Outer = () => ROOT_CONTEXT;
  const report = (seq: number): void | Promise<void> => options.onTraced?.(seq, Object.fromEntries(sent));
  const over = new AbortController();
  const events = readSession(store, name, { follow, signal: AbortSignal.any([over.signal, signal ?? over.signal]) });
  let next = events.next();
  try {
    for (;;) {
      const step = await Promise.race([next, childMoved.promise]);
      if (step?.done) break;
      if (step) {
        isPast = step.value.seq > after;
        const ended = await take(root, step.value, outermost);
        if (isPast && ended.some(({ parent }) => !parent)) {
          unreportedSeq = 0;
          await report(root.seq);
        }
      }
      childMoved = Promise.withResolvers();
      isPast = root.seq >= after;
      if (follow && isPast) await takeOpenChildren(root, outermost);
      if (step) next = events.next();
    }
    // A caller that keeps only the root's `seq` would get these again in each batch.
    if (options.afterInChildren && isPast) await takeOpenChildren(root, outermost);
  } finally {
    for (const watcher of [over, ...watchers.values()]) watcher.abort();
    await next.then(() => events.return(undefined)).catch(() => {});
    // The spans that were sent must not be left without their parents.
    for (const [draft, span] of [...started].reverse())
      finish(draft, span.setAttribute("fairlead.is_unfinished", true), lastEnd);
    if (unreportedSeq > 0) await report(unreportedSeq);
  }
}
