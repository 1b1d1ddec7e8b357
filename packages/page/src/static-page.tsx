import { addUsage, noUsage, promptTokens } from "@fairlead/internals/usage";
import type { SessionUsage } from "@fairlead/live-session/host";
import { type Entry, Story } from "@fairlead/live-session/story";
import type { FileChange, ReviewedFile } from "@fairlead/session-http/client";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { count, describeUsage, dollars } from "./format.ts";
import type * as api from "./static-api.ts";
import { STYLE } from "./style.ts";
import { Conversation } from "./view/conversation.tsx";
import { Diff } from "./view/diff.tsx";
import { Counts, FileCard } from "./view/files.tsx";
import { Fold } from "./view/fold.tsx";
import { idOf, type Site, SiteContext } from "./view/site.ts";
import { Timeline } from "./view/timeline.tsx";
import { describeStatus } from "./view/wording.ts";

/** The page runs no script and loads nothing, whatever a model or a tool has said. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const [CALL_BYTES, SESSION_BYTES] = [2 ** 20, 16 * 2 ** 20];
/** Up to so many files are unfolded, if they are short. */
const [FEW_FILES, FEW_LINES] = [20, 300];

interface Told {
  story: Story;
  site: Site;
  /** The entries and usage that count as this session's: with its sub-agents', but not what a fork was copied with. */
  family: Entry[];
  usage: SessionUsage;
}

export const renderPage: typeof api.renderPage = async (name, sources) => {
  const { story, site, family, usage } = await tell(name, sources, "e");
  const files = await reviewOf(sources, undefined, SESSION_BYTES);
  const models = new Set(story.entries.flatMap((entry) => (entry.type === "session_opened" ? entry.model : [])));
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${name} · Fairlead`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body class="static">
        <SiteContext value={site}>
          <header>
            <h1>{name}</h1>
            <p class="row wrap note">
              <Status story={story} />
              {[...models].join(", ")}
              {!!files?.length && <a href="#changes">{count(files.length, "changed file")}</a>}
            </p>
            <Totals entries={family} usage={usage} />
          </header>
          <Timeline entries={story.entries} />
          <main class="conversation">
            <Conversation entries={story.entries} />
          </main>
          {!!files?.length && (
            <section id="changes">
              <h2>
                Changes{" "}
                <span class="note">
                  {count(files.length, "file")} <Counts files={files} />
                </span>
              </h2>
              <Files files={files} />
            </section>
          )}
        </SiteContext>
      </body>
    </html>
  );
  return `<!doctype html>\n${renderToString(page)}\n`;
};

/** The snapshots may be on another machine. The files' names are in the journal. */
async function reviewOf(
  { review }: api.PageSources,
  step: api.Step | undefined,
  maxBytes: number,
): Promise<ReviewedFile[] | undefined> {
  return (await review?.(step && [step], { maxBytes }).catch(() => undefined))?.files;
}

async function tell(name: string, sources: api.PageSources, idPrefix: string): Promise<Told> {
  const story = new Story();
  for await (const event of sources.events(name)) story.add(event);
  const [reviews, children] = [new Map<number, ReviewedFile[] | undefined>(), new Map<Entry, Told | undefined>()];
  const [family, usage] = [story.entries.filter(({ seq }) => seq > story.forkedAt), noUsage()];
  addUsage(usage, story.usage);
  for (const entry of story.entries) {
    if (entry.type !== "tool_call") continue;
    const { result } = entry;
    if (result?.files?.count) reviews.set(result.seq, await reviewOf(sources, result.files, CALL_BYTES));
    if (entry.child === undefined) continue;
    const child = await tell(entry.child, sources, `${idOf({ idPrefix }, entry)}-`).catch(() => undefined);
    children.set(entry, child);
    if (!child || entry.seq <= story.forkedAt) continue;
    for (const inner of child.family) family.push(inner);
    addUsage(usage, child.usage);
  }
  const site: Site = {
    isLive: false,
    idPrefix,
    changes: (scope, { changes }) => <Files files={("step" in scope && reviews.get(scope.step)) || changes} />,
    child: (call, childName) => <Child name={childName} told={children.get(call)} />,
  };
  return { story, site, family, usage };
}

function Files({ files }: { files: (FileChange & Partial<ReviewedFile>)[] }): VNode {
  return (
    <div class="files">
      {files.map((file) => {
        const { path, diff, added = 0, removed = 0 } = file;
        return (
          <FileCard file={file} isOpen={!!diff && files.length <= FEW_FILES && added + removed <= FEW_LINES}>
            {diff ? (
              <Diff path={path} diff={diff} />
            ) : (
              <div class="diff">
                <p class="note">Its lines are not shown here: see "fairlead diff".</p>
              </div>
            )}
          </FileCard>
        );
      })}
    </div>
  );
}

function Child({ name, told }: { name: string; told: Told | undefined }): VNode {
  if (!told) return <p class="remark">The sub-agent {name} cannot be read.</p>;
  const { story, site, usage } = told;
  const summary = (
    <>
      <b class="clip">Sub-agent {name}</b>
      <Status story={story} />
      <span class="note wide">{describeUsage(usage)}</span>
    </>
  );
  return (
    <Fold class="call" summary={summary}>
      <div class="inside conversation">
        <SiteContext value={site}>
          <Conversation entries={story.entries} />
        </SiteContext>
      </div>
    </Fold>
  );
}

function Status({ story: { status } }: { story: Story }): VNode {
  return <span class={`status ${status}`}>{describeStatus(status === "running" ? "unfinished" : status)}</span>;
}

function Totals({ entries, usage }: { entries: Entry[]; usage: SessionUsage }): VNode {
  const number = (...types: Entry["type"][]): string =>
    count(entries.filter(({ type }) => types.includes(type)).length);
  const cachedShare = Math.round((100 * usage.cacheReadTokens) / Math.max(promptTokens(usage), 1));
  const totals = {
    "Model calls": number("model_reply"),
    "Tool calls": number("tool_call"),
    Crashes: number("host_lost", "runner_lost"),
    "Tokens in": count(promptTokens(usage)),
    "Cache reads": `${count(usage.cacheReadTokens)} (${cachedShare}%)`,
    "Tokens out": count(usage.outputTokens),
    Cost: usage.cost === undefined ? "no price" : dollars(usage.cost),
    ...(usage.isEstimated && { "Tokens and cost": "partly estimated" }),
  };
  return (
    <dl class="totals">
      {Object.entries(totals).map(([term, value]) => (
        <div>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
