import type { EntryOf } from "@fairlead/live-session/story";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { count, duration } from "../format.ts";
import { Code } from "./diff.tsx";
import { Fold } from "./fold.tsx";
import { idOf, SiteContext } from "./site.ts";
import { subjectOf } from "./wording.ts";

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|svg\+xml)$/;
const LANGUAGES = new Map([
  ["command", "bash"],
  ["code", "python"],
]);
const TROUBLE = { unknown: "outcome unknown", not_run: "not run" };

type Parts = EntryOf<"user_message">["parts"];

export function Call({ call }: { call: EntryOf<"tool_call"> }): VNode {
  const site = useContext(SiteContext);
  const { name, result, approval, child } = call;
  const files = result?.files?.count ? result.files : undefined;
  const isRunning = !result && site.isLive && !call.isAbandoned;
  const trouble =
    approval && approval.verdict !== "approved"
      ? approval.verdict
      : result
        ? (result.outcome && TROUBLE[result.outcome]) || (result.isError && "error")
        : !isRunning && "no result";
  const summary = (
    <>
      <b>{name}</b>
      <code class="grow clip">{subjectOf(call)}</code>
      {trouble && <span class="tag bad">{trouble}</span>}
      {files && <span class="tag">{count(files.count, "file")}</span>}
      {isRunning ? (
        <span class="spinner" role="img" aria-label="running" />
      ) : (
        <span class="note wide">{duration(call.end - call.start)}</span>
      )}
    </>
  );
  // The diff says all that the arguments of a file tool do.
  const isEdit = files && /^(edit|write)$/i.test(name);
  return (
    <>
      <Fold id={idOf(site, call)} class={call.parentCallId ? "call nested" : "call"} summary={summary}>
        <div class="inside">
          {isEdit ? (
            <Fold summary="Arguments">
              <Fields fields={call.arguments} />
            </Fold>
          ) : (
            <Fields fields={call.arguments} />
          )}
          {result?.content && (
            <pre class="output">
              <code>{result.content}</code>
            </pre>
          )}
          {result && files && site.changes({ step: result.seq }, files)}
          {result && (
            <div class="row wrap">
              <span class="note grow">
                {approval?.verdict === "approved" && "Approved · "}Event {result.seq}
              </span>
              {site.actions?.(call)}
            </div>
          )}
        </div>
      </Fold>
      {child !== undefined && site.child(call, child)}
      <Figures parts={result?.parts} alt={`A figure from ${name}`} />
    </>
  );
}

/** Each value is shown whole in a box of its own, so that text in one argument cannot pose as another argument. */
export function Fields({ fields }: { fields: Record<string, unknown> }): VNode {
  const entries = Object.entries(fields);
  const box = (key: string, value: unknown): VNode =>
    typeof value === "string" ? (
      <Code text={value} language={LANGUAGES.get(key) ?? ""} />
    ) : (
      <Code text={JSON.stringify(value, null, 2) ?? ""} language="json" />
    );
  const [only] = entries;
  if (only && entries.length === 1 && LANGUAGES.has(only[0])) return box(...only);
  return (
    <dl class="fields">
      {entries.map(([key, value]) => (
        <>
          <dt>{key}</dt>
          <dd>{box(key, value)}</dd>
        </>
      ))}
    </dl>
  );
}

export function Figures({ parts = [], alt }: { parts: Parts; alt: string }): VNode {
  return (
    <>
      {parts.map(
        (part) =>
          part.type === "image" &&
          IMAGE_TYPE.test(part.mimeType) && (
            <img class="figure" alt={alt} src={`data:${part.mimeType};base64,${part.data}`} />
          ),
      )}
    </>
  );
}
