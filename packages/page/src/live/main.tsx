import { createSessionClient, SessionHttpError } from "@fairlead/session-http/client";
import { type ComponentChildren, render, type VNode } from "preact";
import { useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";
import { type App, AppContext, type Project } from "./app.ts";
import { NewTask, TokenForm, tokenIn } from "./forms.tsx";
import { useLoad, useWatched, Watched } from "./hooks.ts";
import { keep, recall } from "./kept.ts";
import { onKey, onRepeatedClick } from "./keys.tsx";
import { SessionList } from "./list.tsx";
import { SessionScreen } from "./session.tsx";

const address = new Watched();

function go(href: string): void {
  history.pushState(null, "", href);
  address.changed();
}

/** The token comes in the address's fragment, which is sent to no server, and is taken out of the address at once. */
function takeToken(): void {
  const given = tokenIn(location.hash);
  if (given === undefined) return;
  keep("token", given);
  history.replaceState(null, "", location.pathname + location.search);
}

function Gate(): VNode {
  useWatched(address);
  const [refused, setRefused] = useState<string>();
  const token = recall("token");
  if (token && token !== refused) return <Page key={token} token={token} onRefused={() => setRefused(token)} />;
  return (
    <main class="alone">
      <TokenForm wasRefused={token !== ""} onToken={(given) => (keep("token", given), setRefused(undefined))} />
    </main>
  );
}

function Page({ token, onRefused }: { token: string; onRefused(this: void): void }): VNode {
  const [isListed, setListed] = useState(true);
  const [isConnected, setConnected] = useState(true);
  const [version, refreshList] = useReducer<number, void>((count) => count + 1, 0);
  const [dialog, setDialog] = useState<ComponentChildren>();
  useLayoutEffect(() => {
    const close = (): void => setDialog(undefined);
    address.listeners.add(close);
    return () => void address.listeners.delete(close);
  }, []);
  const query = new URLSearchParams(location.search);
  const name = query.get("session") ?? undefined;
  const { value: project } = useLoad(
    async (signal) => {
      const response = await fetch("/project", { headers: { authorization: `Bearer ${token}` }, signal });
      return (await response.json()) as Project;
    },
    [isListed],
  );
  const clients = useMemo(
    () => ({
      client: createSessionClient({ url: "", token }),
      hastyClient: createSessionClient({ url: "", token, retryMs: 0 }),
    }),
    [],
  );
  const app = useMemo((): App => ({ ...clients, project, go, refreshList, setConnected, open: setDialog }), [project]);
  function onOutcome(error?: unknown): void {
    if (error instanceof SessionHttpError && error.code === "unauthenticated") onRefused();
    setListed(error === undefined);
  }
  document.title = name === undefined ? "Fairlead" : `${name} · Fairlead`;
  return (
    <AppContext value={app}>
      <p id="offline" role="status">
        {!(isListed && isConnected) && "Disconnected. Trying again; nothing that happens meanwhile is lost."}
      </p>
      <SessionList chosen={name} version={version} onOutcome={onOutcome} />
      <main data-is-home={query.size === 0 || undefined}>
        {name === undefined ? (
          <NewTask />
        ) : (
          <SessionScreen key={name} name={name} changes={query.get("changes") ?? undefined} />
        )}
      </main>
      {dialog}
    </AppContext>
  );
}

addEventListener("keydown", onKey);
addEventListener("click", onRepeatedClick, { capture: true });
addEventListener("click", (event) => {
  const href = (event.target as Element).closest('a[href^="?"]')?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});
addEventListener("popstate", () => (takeToken(), address.changed()));
takeToken();
render(<Gate />, document.getElementById("app") as HTMLElement);
