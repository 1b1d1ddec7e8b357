import { createSessionClient, SessionHttpError } from "@fairlead/session-http/client";
import { html } from "../html.ts";
import type { App } from "./app.ts";
import { find, messageOf } from "./dom.ts";
import { showCard, showNewTask, showTokenForm } from "./forms.ts";
import { SessionList } from "./list.ts";
import { showSession } from "./session.ts";

const TOKEN_KEY = "fairlead-token";
const main = find(document, "main");
const token = takeToken();
const client = createSessionClient({ url: "", token });
const offline = new Set<"list" | "stream">();
let screen = new AbortController();
let isLocked = false;

const list = new SessionList(createSessionClient({ url: "", token, retryMs: 0 }), (error) => {
  if (isRefusedToken(error)) lock();
  else setConnected("list", error === undefined);
});

/** The token comes in the address's fragment, which is sent to no server, and is taken out of the address at once. */
function takeToken(): string | undefined {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    localStorage.setItem(TOKEN_KEY, given);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return localStorage.getItem(TOKEN_KEY) ?? undefined;
}

function isRefusedToken(error: unknown): boolean {
  return error instanceof SessionHttpError && error.code === "unauthenticated";
}

function setConnected(part: "list" | "stream", isConnected: boolean): void {
  if (isConnected) offline.delete(part);
  else offline.add(part);
  const text =
    offline.size > 0 && !isLocked ? "Disconnected. Trying again; nothing that happens meanwhile is lost." : "";
  const banner = find(document, "#offline");
  if (banner.textContent !== text) banner.textContent = text;
}

function lock(): void {
  if (isLocked) return;
  isLocked = true;
  screen.abort();
  list.stop();
  setConnected("stream", true);
  document.body.dataset.screen = "token";
  showTokenForm(main, (given) => {
    localStorage.setItem(TOKEN_KEY, given);
    location.reload();
  });
}

function go(href: string): void {
  history.pushState(null, "", href);
  route();
}

function route(): void {
  if (isLocked) return;
  screen.abort();
  const { signal } = (screen = new AbortController());
  const query = new URLSearchParams(location.search);
  const name = query.get("session") ?? undefined;
  document.body.dataset.screen = name === undefined ? (query.has("new") ? "new" : "home") : "session";
  document.title = name === undefined ? "Fairlead" : `${name} · Fairlead`;
  setConnected("stream", true);
  list.choose(name);
  const app: App = {
    client,
    signal,
    go,
    refreshList: list.refresh,
    setConnected(isConnected) {
      setConnected("stream", isConnected);
      if (isConnected) list.refresh();
    },
  };
  if (name === undefined) return showNewTask(main, app);
  showSession(main, app, name).catch((error: unknown) => {
    if (signal.aborted) return;
    if (isRefusedToken(error)) return lock();
    screen.abort();
    setConnected("stream", true);
    showCard(
      main,
      html`<h1>${name} cannot be shown</h1><p class="problem">${messageOf(error)}</p><button>Try again</button>`,
    ).addEventListener("submit", (event) => (event.preventDefault(), route()));
  });
}

document.addEventListener("click", (event) => {
  const href = (event.target as Element).closest('a[href^="?"]')?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});
addEventListener("popstate", route);
addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
if (token === undefined) lock();
route();
