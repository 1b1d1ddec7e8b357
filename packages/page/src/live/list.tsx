import type { SessionEntry } from "@fairlead/session-http/client";
import type { VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { describeStatus } from "../view/wording.ts";
import { AppContext, isCopy, linkTo } from "./app.ts";
import { useNow, useWork } from "./hooks.ts";
import { KeysDialog } from "./keys.tsx";

const POLL_MS = 2000;
const [PAGE, LONGEST_LIST] = [100, 1000];
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

interface ListProps {
  chosen: string | undefined;
  /** The list is loaded again when this changes. */
  version: number;
  onOutcome(this: void, error?: unknown): void;
}

export function SessionList({ chosen, version, onOutcome }: ListProps): VNode {
  const { hastyClient, project, open } = useContext(AppContext);
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const [found, setFound] = useState<{ sessions: SessionEntry[]; hasMore: boolean }>();
  const now = useNow(MINUTE / 2);
  useWork(
    (life) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const later = (): void => void (timer = setTimeout(() => (document.hidden ? later() : load()), POLL_MS));
      const load = (): void =>
        void hastyClient
          .list({ search: search || undefined, limit, signal: AbortSignal.any([life, AbortSignal.timeout(10_000)]) })
          .then(
            (list) => life.aborted || (setFound(list), onOutcome()),
            (error: unknown) => life.aborted || onOutcome(error),
          )
          .then(() => life.aborted || later());
      life.addEventListener("abort", () => clearTimeout(timer));
      load();
    },
    [hastyClient, search, limit, version],
  );
  useEffect(() => {
    document.querySelector("aside [aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [chosen, !found]);
  const days = Map.groupBy(found?.sessions ?? [], ({ updatedAt }) => describeDay(updatedAt, now));
  return (
    <aside onKeyDown={moveFocus}>
      <div class="row">
        <b class="grow clip" title={project?.folder}>
          {project?.folder.split("/").at(-1) || "Fairlead"}
        </b>
        <a class="button" href="?new" data-key="n">
          New task
        </a>
      </div>
      <input
        type="search"
        data-key="/"
        aria-label="Search the sessions"
        placeholder="Search"
        value={search}
        onInput={({ currentTarget }) => setSearch(currentTarget.value)}
      />
      <nav aria-label="Sessions" tabIndex={-1}>
        {Array.from(days, ([day, sessions]) => [
          <h2 key={day} class="note">
            {day}
          </h2>,
          ...sessions.map((session) => {
            const { name, firstMessage, updatedAt, forkedFrom, label } = session;
            const date = new Date(updatedAt);
            return (
              <a key={`/${name}`} href={linkTo(name)} tabIndex={-1} aria-current={name === chosen ? "page" : undefined}>
                <div class="row">
                  <span class="grow clip">{firstMessage ?? name}</span>
                  <time class="note" dateTime={date.toISOString()} title={date.toLocaleString()}>
                    {describeAge(date, now)}
                  </time>
                </div>
                <div class="row">
                  <Status status={statusOf(session)} />
                  <span class="note grow clip">{name}</span>
                  {(forkedFrom !== undefined || isCopy(project, label)) && (
                    <span class="tag">{forkedFrom === undefined ? "copy" : "fork"}</span>
                  )}
                </div>
              </a>
            );
          }),
        ]).flat()}
        {found?.sessions.length === 0 && (
          <p class="note">{search ? "No session matches." : "There are no sessions yet."}</p>
        )}
        {found?.hasMore && limit < LONGEST_LIST && (
          <button class="more" onClick={() => setLimit(limit + PAGE)}>
            Show more
          </button>
        )}
      </nav>
      <button class="quiet wide" data-key="?" onClick={() => open(<KeysDialog />)}>
        Keys <kbd>?</kbd>
      </button>
    </aside>
  );
}

export function Status({ status }: { status: string }): VNode {
  return <span class={`status ${status}`}>{describeStatus(status)}</span>;
}

function statusOf({ status, lastReason, isHosted }: SessionEntry): string {
  return status === "idle" ? (lastReason ?? status) : status === "running" && !isHosted ? "interrupted" : status;
}

/** The list is one stop for Tab, however long it is. Enter in the search field opens the first match. */
function moveFocus(event: KeyboardEvent): void {
  const stops = [...document.querySelectorAll<HTMLElement>("aside input, aside nav a")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (event.key === "Enter" && at === 0) {
    event.preventDefault();
    return stops[1]?.click();
  }
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || at < 0) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

function describeDay(at: number, now: number): string {
  const daysAgo = Math.round((new Date(now).setHours(0, 0, 0, 0) - new Date(at).setHours(0, 0, 0, 0)) / DAY);
  return (
    ["Today", "Yesterday"][Math.max(0, daysAgo)] ?? new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" })
  );
}

function describeAge(date: Date, now: number): string {
  const age = now - date.getTime();
  if (age >= HOUR) return date.toLocaleTimeString(undefined, { timeStyle: "short" });
  return age < MINUTE ? "now" : `${Math.floor(age / MINUTE)} min`;
}
