import type { Html } from "../html.ts";

export function find<Found extends HTMLElement = HTMLElement>(root: ParentNode, selector: string): Found {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new TypeError(`The page has no ${selector}`);
  return found;
}

/** Markup reaches the document only through this file, and only as `Html`. */
export function build<Built extends HTMLElement = HTMLElement>({ markup }: Html): Built {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content.firstElementChild as Built;
}

const filled = new WeakMap<Element, string>();

/** Leaves the element alone if it would not change, so that focus and selection stay. */
export function fill(element: Element, { markup }: Html): void {
  if (filled.get(element) === markup) return;
  filled.set(element, markup);
  element.innerHTML = markup;
}

/** Runs `action` with the button off, and shows a failure in `problem`. */
function attempt(button: HTMLButtonElement, problem: HTMLElement, action: () => Promise<unknown>): void {
  if (button.disabled) return;
  const hadFocus = document.activeElement === button;
  button.disabled = true;
  problem.textContent = "";
  action()
    .catch((error: unknown) => void (problem.textContent = messageOf(error)))
    .finally(() => {
      button.disabled = false;
      if (hadFocus && document.activeElement === document.body) button.focus();
    });
}

/** As `attempt`, on a click. By the second of a double click, another button may have taken this one's place. */
export function onClick(button: HTMLButtonElement, problem: HTMLElement, action: () => Promise<unknown>): void {
  button.addEventListener("click", ({ detail: clicks }) => {
    if (clicks <= 1) attempt(button, problem, action);
  });
}

/** The action gets the value of the button that was chosen. The form's first button is its default. */
export function onSubmit(
  form: HTMLFormElement,
  problem: HTMLElement,
  action: (choice: string) => Promise<unknown>,
): void {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = (event.submitter as HTMLButtonElement | null) ?? find<HTMLButtonElement>(form, "button");
    attempt(button, problem, () => action(button.value));
  });
  // Enter sends, except on a touch keyboard, which has no Shift-Enter for a new line.
  form.querySelector("textarea")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function randomId(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}

/** Gives a function that has `work` run soon, and not more often than `intervalMs` allows. */
export function throttled(work: () => void, intervalMs: number): () => void {
  let [isDue, last] = [false, Number.NEGATIVE_INFINITY];
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(
      () => {
        [isDue, last] = [false, performance.now()];
        work();
      },
      Math.max(0, last + intervalMs - performance.now()),
    );
  };
}
