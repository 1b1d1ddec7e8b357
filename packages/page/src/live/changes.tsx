import type { Review, ReviewedFile, Scope } from "@fairlead/session-http/client";
import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { count } from "../format.ts";
import { Diff } from "../view/diff.tsx";
import { Counts, FileCard, FileLine } from "../view/files.tsx";
import { AppContext, linkTo, messageOf } from "./app.ts";
import { Problem } from "./controls.tsx";
import type { Followed } from "./followed.ts";
import { useAction, useLoad } from "./hooks.ts";
import { reveal } from "./scrolling.ts";

/** So many files are drawn at first. The rest are drawn when they are asked for. */
const [FIRST_FILES, MORE_FILES] = [40, 500];
const WHOLE_FILE = 10_000_000;

interface ReviewProps {
  session: Followed;
  scope: Scope;
  /** Absent if no file can be taken back now. */
  onTakeBack?: ((this: void, scope: Scope, file: ReviewedFile) => void) | undefined;
}

/** The list comes first, and the counts that take longer follow. */
function useReview({ session, scope }: ReviewProps): { review?: Review | undefined; error?: unknown } {
  const { client } = useContext(AppContext);
  const isPast = scope.step !== undefined || scope.run !== undefined;
  const { value: listed, error } = useLoad(
    (signal) => client.review(session.name, { ...scope, signal }),
    [isPast || session.filesSeq],
  );
  const { value: counted } = useLoad(
    (signal) =>
      listed?.isCounted === false ? client.review(session.name, { ...scope, counts: "all", signal }) : undefined,
    [listed],
  );
  const counts = new Map(counted?.files.map((file) => [`${file.version} ${file.path}`, file]));
  const files =
    listed?.files.map((file) => (file.diff ? file : (counts.get(`${file.version} ${file.path}`) ?? file))) ?? [];
  const isCounted = listed?.isCounted || (counted?.isCounted === true && files.length === counts.size);
  return { review: listed && { ...listed, files, isCounted }, error };
}

/** Within the conversation, or a dialog. */
export function InlineChanges(props: ReviewProps): VNode {
  const { review, error } = useReview(props);
  const [limit, setLimit] = useState(FIRST_FILES);
  if (!review) return <Pending error={error} />;
  return <Files {...props} files={review.files} limit={limit} onMore={() => setLimit(limit + MORE_FILES)} />;
}

export function ChangesView({ choice, ...props }: Omit<ReviewProps, "scope"> & { choice: string }): VNode {
  const { go } = useContext(AppContext);
  const { name, story, entry } = props.session;
  const scopes = new Map([["all", "The whole session"]]);
  if (entry.forkedFrom !== undefined) scopes.set("fork", "Since the fork");
  for (const run of story.entries)
    if (run.type === "result" && run.files?.count && !run.isUndone)
      scopes.set(`run-${run.seq}`, `Run: ${run.messages[0]?.text.slice(0, 60) ?? `up to event ${run.seq}`}`);
  const [, kind, seq] = /^(run|step)-(\d+)$/.exec(choice) ?? [];
  if (kind && !scopes.has(choice))
    scopes.set(choice, `The ${kind === "run" ? "run" : "call"} that ended at event ${seq}`);
  const scope: Scope = kind ? { [kind]: Number(seq) } : choice === "fork" ? { after: "fork" } : {};
  const picker = (
    <select
      aria-label="Whose changes"
      value={scopes.has(choice) ? choice : "all"}
      onChange={({ currentTarget }) => go(linkTo(name, { changes: currentTarget.value }))}
    >
      {Array.from(scopes, ([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
  return <Reviewing key={choice} {...props} scope={scope} picker={picker} />;
}

function Reviewing({ picker, ...props }: ReviewProps & { picker: ComponentChildren }): VNode {
  const { client } = useContext(AppContext);
  const { name } = props.session;
  const { review, error } = useReview(props);
  const { run, problem } = useAction();
  const [filter, setFilter] = useState("");
  const [limit, setLimit] = useState(FIRST_FILES);
  const [chosen, choose] = useState<{ path: string }>();
  const all = review?.files ?? [];
  const files = all.filter(({ path, movedFrom = "" }) =>
    `${path}\n${movedFrom}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const at = files.findIndex(({ path }) => path === chosen?.path);
  const shown = Math.max(limit, at + 1);
  const onMore = (): void => setLimit(shown + MORE_FILES);
  useLayoutEffect(() => {
    if (!chosen) return;
    document.querySelector(".review nav [aria-current]")?.scrollIntoView({ block: "nearest" });
    reveal(document.querySelectorAll(".review .file")[at] ?? null, "start");
  }, [chosen]);
  const step = (by: number): void => {
    const file = files[Math.max(0, at + by)];
    if (file) choose({ path: file.path });
  };

  async function download(): Promise<void> {
    const href = URL.createObjectURL(await client.patch(name, props.scope));
    Object.assign(document.createElement("a"), { href, download: `${name}.patch` }).click();
    URL.revokeObjectURL(href);
  }

  return (
    <section class="review" aria-label="Changes">
      <div class="row wrap bar">
        {picker}
        <span class="grow note">
          {review && count(all.length, "file")} {review?.isCounted && <Counts files={all} />}
        </span>
        <button disabled={all.length === 0} onClick={() => run(download)}>
          Download patch
        </button>
        <button hidden data-key="j" onClick={() => step(1)} />
        <button hidden data-key="k" onClick={() => step(-1)} />
      </div>
      <nav aria-label="Changed files">
        {all.length > 1 && (
          <input
            type="search"
            aria-label="Filter the files"
            placeholder="Filter"
            value={filter}
            onInput={({ currentTarget }) => setFilter(currentTarget.value)}
          />
        )}
        <div class="names" tabIndex={-1}>
          {files.slice(0, shown).map((file, index) => (
            <button
              key={file.path}
              class="row"
              tabIndex={-1}
              aria-current={index === at || undefined}
              onClick={() => choose({ path: file.path })}
            >
              <FileLine file={file} isBrief />
            </button>
          ))}
          {files.length > shown && (
            <button class="more" tabIndex={-1} onClick={onMore}>
              {count(files.length - shown)} more
            </button>
          )}
        </div>
      </nav>
      <div class="cards">
        <Problem text={problem} />
        {!review && <Pending error={error} />}
        {review && files.length === 0 && (
          <p class="empty">{all.length === 0 ? "No file has changed." : "No file matches."}</p>
        )}
        {review?.isCovered === false && (
          <p class="remark warning">Tools ran without snapshots, so more may have changed.</p>
        )}
        <Files {...props} files={files} limit={shown} onMore={onMore} />
      </div>
    </section>
  );
}

function Files({
  files,
  limit,
  onMore,
  ...props
}: ReviewProps & { files: ReviewedFile[]; limit: number; onMore(this: void): void }): VNode {
  return (
    <div class="files">
      {files.slice(0, limit).map((file) => (
        <FileCard key={file.path} file={file} isOpen={file.diff !== undefined}>
          <FileBody key={file.version} {...props} file={file} />
        </FileCard>
      ))}
      {files.length > limit && (
        <button type="button" class="more" onClick={onMore}>
          Show more · {count(files.length - limit, "file")} left
        </button>
      )}
    </div>
  );
}

function FileBody({ session, scope, file, onTakeBack }: ReviewProps & { file: ReviewedFile }): VNode {
  const { client } = useContext(AppContext);
  const { path, kind } = file;
  const [isWhole, setWhole] = useState(false);
  const { value: diff = file.diff, error } = useLoad(
    async (signal) => {
      if (file.diff && !isWhole) return file.diff;
      const { files } = await client.review(session.name, {
        ...scope,
        path,
        context: isWhole ? WHOLE_FILE : undefined,
        signal,
      });
      return files.find((found) => found.path === path)?.diff ?? { hunks: [], notes: ["It no longer differs."] };
    },
    [isWhole],
  );
  return (
    <>
      {diff && !error ? (
        <Diff path={path} diff={diff} />
      ) : (
        <div class="diff">
          <Pending error={error} />
        </div>
      )}
      <div class="row tools">
        {kind === "changed" && !!diff?.hunks.length && (
          <button type="button" class="quiet" onClick={() => setWhole(!isWhole)}>
            {isWhole ? "Only the changes" : "Whole file"}
          </button>
        )}
        {onTakeBack && (
          <button type="button" class="quiet" onClick={() => onTakeBack(scope, file)}>
            Take back this file
          </button>
        )}
      </div>
    </>
  );
}

function Pending({ error }: { error: unknown }): VNode {
  return <p class={error ? "note problem" : "note"}>{error ? messageOf(error) : "Loading…"}</p>;
}
