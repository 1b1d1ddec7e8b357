import { type Html, html } from "../html.ts";
import { type App, linkTo } from "./app.ts";
import { build, find, onSubmit } from "./dom.ts";
import { Draft } from "./draft.ts";

export function showCard(main: HTMLElement, content: Html): HTMLFormElement {
  const form = build<HTMLFormElement>(
    html`<form class="card"><a class="button back" href="?">‹ Sessions</a>${content}</form>`,
  );
  main.replaceChildren(form);
  form.querySelector<HTMLElement>("textarea, input")?.focus();
  return form;
}

export function showNewTask(main: HTMLElement, { client, go, refreshList, signal }: App): void {
  const form = showCard(
    main,
    html`<h1>What should the agent do?</h1>
<label>Task<textarea required></textarea></label>
<label>Name, if you want one<input maxlength="200" autocomplete="off"></label>
<p class="problem" role="alert"></p><button class="primary">Start</button>`,
  );
  const field = find<HTMLTextAreaElement>(form, "textarea");
  const draft = new Draft(field, "task");
  onSubmit(form, find(form, ".problem"), async () => {
    const name = await draft.send(async (id) => {
      const chosen = find<HTMLInputElement>(form, "input").value.trim() || id.slice(0, 12);
      await client.create({ name: chosen, message: field.value });
      return chosen;
    });
    refreshList();
    if (!signal.aborted) go(linkTo(name));
  });
}

export function showTokenForm(main: HTMLElement, onToken: (token: string) => void): void {
  const form = showCard(
    main,
    html`<h1>This page needs the server's token</h1>
<p>Open the address that <code>fairlead serve</code> printed, or paste its token here. A server makes a new token each time it starts, unless it is given one.</p>
<label>Token<input type="password" required autocomplete="off" pattern="\\s*[!-~]+\\s*"></label><button class="primary">Connect</button>`,
  );
  find(form, ".back").remove();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onToken(
      find<HTMLInputElement>(form, "input")
        .value.trim()
        .replace(/^.*#token=/, ""),
    );
  });
}
