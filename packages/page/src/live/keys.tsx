// A control says which key stands for it with `data-key`. No key changes anything without asking.
import type { VNode } from "preact";
import { Dialog } from "./controls.tsx";

const KEYS = {
  Esc: "Leave a field, so that the keys below work",
  m: "Write a message. Enter sends it, and Shift-Enter breaks the line",
  "Shift-Tab": "From the message to Approve, or to whatever else waits",
  "c, d, t": "Conversation, changes, timeline",
  "j, k": "Next and previous file",
  "u, r": "Undo, redo",
  "f, a": "Fork, apply",
  n: "New task",
  "/": "Search the sessions. Up and Down go through them",
};

export function KeysDialog(): VNode {
  return (
    <Dialog title="Keys">
      <dl class="fields keys">
        {Object.entries(KEYS).map(([keys, meaning]) => (
          <>
            <dt>
              {keys.split(", ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </Dialog>
  );
}

export function onKey(event: KeyboardEvent): void {
  const { key, target } = event as KeyboardEvent & { target: HTMLElement };
  // A key that is held down must not press the button that takes this one's place.
  if (event.repeat && target.matches("button") && [" ", "Enter"].includes(key)) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("dialog")) return;
  if (target.matches("textarea, select, input:not([type=checkbox])"))
    return key === "Escape" ? target.blur() : undefined;
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea, input")) control.focus();
  else control.click();
}

/** By the second click of a double click, another button may have taken the first one's place. */
export function onRepeatedClick(event: MouseEvent): void {
  if (event.detail <= 1 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
