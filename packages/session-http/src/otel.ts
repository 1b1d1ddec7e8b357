// Spans by OpenTelemetry's conventions for generative AI. They are made from the journal once a run has ended, with the
// journal's times. So a run is one whole trace, however many hosts it took and however long it waited.
import type { Store } from "@fairlead/durable-outbox";
import { readSession } from "@fairlead/live-session/host";
import { type Context, ROOT_CONTEXT, SpanKind, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api";
import { type Draft, draftRuns, type DraftOptions } from "./trace/drafts.ts";

export interface TraceOptions {
  tracer: Tracer;
  /** Leaves out the runs that ended at this `seq` or before. Default 0. */
  after?: number;
  /** Waits for further runs until `signal` aborts. */
  follow?: boolean;
  /** Adds messages, tool arguments and results, and the text of errors, each cut at 16,384 characters. Default false. */
  includesContent?: boolean;
  /** For `gen_ai.provider.name`. Default: `anthropic` or `openai`, by the API that the session speaks. */
  provider?: string;
  /** Gets the `seq` of each run's result once its spans have ended. Store it, and give it as `after` next time. */
  onTraced?(this: void, seq: number): void | Promise<void>;
  signal?: AbortSignal;
}

/** Makes a trace of each finished run. It only reads, so the session may be running in another process. */
export async function traceSession(store: Store, name: string, options: TraceOptions): Promise<void> {
  const { tracer, after = 0, follow, signal } = options;
  const shared: DraftOptions = { includesContent: options.includesContent ?? false, provider: options.provider };

  async function emit(draft: Draft, parent: Context): Promise<void> {
    const { attributes, start: startTime, error } = draft;
    const kind = draft.isModelCall ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const span = tracer.startSpan(draft.name, { kind, attributes, startTime: new Date(startTime) }, parent);
    for (const event of draft.events) span.addEvent(event.name, event.attributes, new Date(event.at));
    if (error)
      span.setAttribute("error.type", error.type).setStatus({ code: SpanStatusCode.ERROR, message: error.text });
    const context = trace.setSpan(parent, span);
    for (const child of draft.children) await emit(child, context);
    if (draft.childSession !== undefined) await emitChild(draft.childSession, context).catch(unlessMissing);
    span.end(new Date(draft.end));
  }

  async function emitChild(child: string, parent: Context): Promise<void> {
    for await (const { run } of draftRuns(child, readSession(store, child, { signal }), shared))
      await emit(run, parent);
  }

  for await (const { run, seq } of draftRuns(name, readSession(store, name, { follow, signal }), shared)) {
    if (seq <= after) continue;
    await emit(run, ROOT_CONTEXT);
    await options.onTraced?.(seq);
  }
}

/** A child that was aborted at once may have no journal. */
function unlessMissing(error: unknown): void {
  if ((error as { code?: unknown }).code !== "not_found") throw error;
}
