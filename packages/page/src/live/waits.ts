import type { Wait } from "@fairlead/live-session/host";
import { type Html, html } from "../html.ts";
import { build, find, onClick, onSubmit } from "./dom.ts";

/** A form for each open wait. One that stays open is left as it is, with what has been typed into it. */
export class WaitForms {
  readonly #root: HTMLElement;
  readonly #answer: (id: string, answer: unknown) => Promise<void>;
  readonly #forms = new Map<string, HTMLFormElement>();

  constructor(root: HTMLElement, answer: (id: string, answer: unknown) => Promise<void>) {
    this.#root = root;
    this.#answer = answer;
  }

  draw(waits: ReadonlyMap<string, Wait>): void {
    for (const [id, form] of this.#forms) {
      if (waits.has(id)) continue;
      form.remove();
      this.#forms.delete(id);
    }
    for (const [id, wait] of waits)
      if (!this.#forms.has(id)) this.#forms.set(id, this.#root.appendChild(this.#build(wait)));
  }

  #build({ id, kind, name, arguments: input, details, session }: Wait): HTMLFormElement {
    if (kind === "connect" && name === kind) return this.#buildForHost(id, String(input.host));
    const isApproval = kind === "approval";
    const title = isApproval ? html`Allow <b>${name}</b>?` : html`<b>${name}</b> waits for an answer (${kind})`;
    const subject = renderFields(details === undefined ? input : { details });
    // Enter in the field means the first submit button, which must therefore be Deny.
    const controls = isApproval
      ? html`<button type="button" class="primary">Approve</button><input class="grow" aria-label="Reason for a refusal" placeholder="Reason, if you deny"><button class="danger">Deny</button>`
      : html`<input class="grow" aria-label="Answer" required><button class="primary">Answer</button>`;
    const form = build<HTMLFormElement>(html`<form aria-label="${name} waits">
<p>${title} ${session && html`<span class="note">in the sub-agent ${session}</span>`}</p>${subject}
<div class="row">${controls}</div><p class="problem" role="alert"></p></form>`);
    const problem = find(form, ".problem");
    const approve = form.querySelector<HTMLButtonElement>('[type="button"]');
    if (approve) onClick(approve, problem, () => this.#answer(id, true));
    onSubmit(form, problem, () => {
      const text = find<HTMLInputElement>(form, "input").value.trim();
      return this.#answer(id, isApproval ? text || false : text);
    });
    return form;
  }

  #buildForHost(id: string, host: string): HTMLFormElement {
    const form = build<HTMLFormElement>(html`<form aria-label="A command waits for a host">
<p>A command wants to connect to <b>${host}</b>.</p>
<div class="row"><button type="button" class="primary" value="once">Allow once</button><button type="button" value="project">Allow for this project</button><button type="button" class="danger" value="no">Deny</button></div>
<p class="problem" role="alert"></p></form>`);
    for (const button of form.querySelectorAll("button"))
      onClick(button, find(form, ".problem"), () => this.#answer(id, button.value));
    return form;
  }
}

/** Each value is shown whole in a box of its own, so that text in one argument cannot pose as another argument. */
function renderFields(fields: Record<string, unknown>): Html {
  const rows = Object.entries(fields).map(([key, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    return html`<dt>${key}</dt><dd><pre>\n${text}</pre></dd>`;
  });
  return html`<dl>${rows}</dl>`;
}
