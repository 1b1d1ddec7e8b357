// Spans by OpenTelemetry's conventions for generative AI. They are made from the journal, with the journal's times.
// So a run is one trace, however many hosts it took and however long it waited.
import type { Store } from "@fairlead/durable-outbox";
import { readSession } from "@fairlead/live-session/host";
import {
  type Context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { unlessMissing } from "./errors.ts";
import { type Draft, type DraftOptions, draftSpans } from "./trace/drafts.ts";

export interface TraceOptions {
  tracer: Tracer;
  /** Leaves out the spans that ended at this `seq` or before. Default 0. */
  after?: number;
  /** Waits for further spans until `signal` aborts. */
  follow?: boolean;
  /** Adds messages, tool arguments and results, and the text of errors, each cut at 16,384 characters. Default false. */
  includesContent?: boolean;
  /** For `gen_ai.provider.name`. Default: `anthropic` or `openai`, by the API that the session speaks. */
  provider?: string;
  /**
   * Gets the `seq` of each run's result once its spans have ended, and that of the last span if tracing stops in
   * mid-run. Store it, and give it as `after` next time.
   */
  onTraced?(this: void, seq: number): void | Promise<void>;
  signal?: AbortSignal;
}

/** Makes a trace of each run, and ends each span as its call ends. It only reads, so any process may run the session. */
export async function traceSession(store: Store, name: string, options: TraceOptions): Promise<void> {
  const { tracer, after = 0, follow, signal } = options;
  const shared: DraftOptions = { includesContent: options.includesContent ?? false, provider: options.provider };
  /** A span is started only when it ends, or one inside it does. */
  const started = new Map<Draft, Span>();
  let [lastEnd, unreportedSeq] = [0, 0];

  function start(draft: Draft, outer: Context): Span {
    const { attributes, parent } = draft;
    const kind = draft.isModelCall ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const context = parent ? trace.setSpan(outer, start(parent, outer)) : outer;
    const span =
      started.get(draft) ??
      tracer.startSpan(draft.name, { kind, attributes, startTime: new Date(draft.start) }, context);
    started.set(draft, span);
    return span;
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

  async function emit(draft: Draft, outer: Context): Promise<void> {
    const span = start(draft, outer);
    const { childSession } = draft;
    // A child that was aborted at once may have no journal.
    if (childSession !== undefined) await emitChild(childSession, trace.setSpan(outer, span)).catch(unlessMissing);
    finish(draft, span, (lastEnd = draft.end));
  }

  async function emitChild(child: string, outer: Context): Promise<void> {
    for await (const { draft } of draftSpans(child, readSession(store, child, { signal }), shared))
      await emit(draft, outer);
  }

  try {
    for await (const { draft, seq } of draftSpans(name, readSession(store, name, { follow, signal }), shared)) {
      if (seq <= after) continue;
      await emit(draft, ROOT_CONTEXT);
      unreportedSeq = draft.parent ? seq : 0;
      if (!draft.parent) await options.onTraced?.(seq);
    }
  } finally {
    // The spans that were sent must not be left without their parents.
    for (const [draft, span] of [...started].reverse())
      finish(draft, span.setAttribute("fairlead.is_unfinished", true), lastEnd);
    if (unreportedSeq > 0) await options.onTraced?.(unreportedSeq);
  }
}
