import { SessionHttpError } from "@fairlead/session-http/client";
import { renderPatch } from "../diff.ts";
import { type Html, html } from "../html.ts";
import { type App, linkTo } from "./app.ts";
import { build, find, onSubmit, randomId } from "./dom.ts";

interface Dialog {
  title: string;
  content: Html;
  buttons?: Html;
  /** The dialog closes if this succeeds. */
  act?(choice: string, form: HTMLFormElement): Promise<void>;
}

function openDialog({ signal }: Partial<App>, { title, content, buttons, act }: Dialog): void {
  const dialog = build<HTMLDialogElement>(html`<dialog aria-label="${title}"><form><h2>${title}</h2>${content}
<p class="problem" role="alert"></p><div class="row"><button type="button">${act ? "Cancel" : "Close"}</button>${buttons}</div></form></dialog>`);
  const form = find<HTMLFormElement>(dialog, "form");
  const close = (): void => dialog.close();
  find(form, '[type="button"]').addEventListener("click", close);
  if (act) onSubmit(form, find(form, '[role="alert"]'), (choice) => act(choice, form).then(close));
  signal?.addEventListener("abort", close);
  dialog.addEventListener("close", () => {
    signal?.removeEventListener("abort", close);
    dialog.remove();
  });
  document.body.appendChild(dialog).showModal();
}

/** It may belong to the next screen, and so outlives this one. */
function tell(title: string, lines: string[]): void {
  if (lines.length > 0) openDialog({}, { title, content: html`${lines.map((line) => html`<p>${line}</p>`)}` });
}

export async function showChanges(app: App, name: string): Promise<void> {
  const diff = await app.client.diff(name, { signal: app.signal });
  const caveat = !diff.isCovered && html`<p class="note">Tools ran without snapshots, so more may have changed.</p>`;
  const body = diff.changes.length > 0 ? renderPatch(diff) : html`<p>The session has changed no file.</p>`;
  openDialog(app, { title: "Changes", content: html`${body}${caveat}` });
}

/** Without `to`, it takes back the last run. `seen` is the last event on the screen. */
export function askToUndo(app: App, name: string, seen: number, to?: number): void {
  openDialog(app, {
    title: to === undefined ? "Undo the last run?" : `Go back to event ${to}?`,
    content: html`<p>The files and the conversation go back. Background jobs stop. Python's variables, commits and effects outside the folder are not taken back.</p>`,
    buttons: html`<button value="keep" hidden>Keep the files</button><button value="partial" hidden>Undo the rest</button><button class="danger" value="force" hidden>Undo anyway</button><button class="primary">Undo</button>`,
    async act(choice, form) {
      try {
        const {
          untouched,
          lost = [],
          movedHead,
          isPastCrash,
        } = await app.client.undo(name, {
          to,
          seen,
          force: choice === "force",
          partial: choice === "partial",
          keepsFiles: choice === "keep",
        });
        tell("About this undo", [
          ...(isPastCrash
            ? [
                "The session crashed during a call. If you edited files before it was next opened, those edits were taken back too.",
              ]
            : []),
          ...(movedHead ? [`Git's HEAD has moved from ${movedHead.from} to ${movedHead.to}, and stays there.`] : []),
          ...untouched
            .slice(0, 10)
            .map((path) => `${path} stays as it is, since someone else may have changed it or has it open.`),
          ...lost.slice(0, 10).map((path) => `${path} cannot be brought back, since it could not be kept.`),
        ]);
      } catch (error) {
        const isForceable = error instanceof SessionHttpError && ["conflict", "not_covered"].includes(error.code);
        if (isForceable) for (const button of form.querySelectorAll<HTMLElement>("[value]")) button.hidden = false;
        throw error;
      }
    },
  });
}

/** Without `at`, it forks at the end. */
export function askToFork(app: App, name: string, at?: number): void {
  openDialog(app, {
    title: at === undefined ? "Fork this session" : `Fork at event ${at}`,
    content: html`<p>The new session gets this conversation and a copy of the files, in a folder of its own.</p>
<label>Name<input required maxlength="200" value="${name.slice(0, 180).toWellFormed()}-${randomId(2)}"></label>`,
    buttons: html`<button class="primary">Fork</button>`,
    async act(_choice, form) {
      const forked = await app.client.fork(name, { name: find<HTMLInputElement>(form, "input").value.trim(), at });
      app.refreshList();
      app.go(linkTo(forked.name));
      tell("The fork's folder is not an exact copy", forked.warnings);
    },
  });
}

export function askToStopElsewhere(app: App, name: string): void {
  openDialog(app, {
    title: "Another process has this session",
    content: html`<p>That process is alive, and will lose the session.</p>`,
    buttons: html`<button class="danger">Stop it anyway</button>`,
    act: () => app.client.abort(name, { force: true }),
  });
}
