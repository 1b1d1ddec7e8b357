import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { AppContext, isTouch } from "./app.ts";
import { useWatched } from "./hooks.ts";
import { keep, kept, recall } from "./kept.ts";

export function Problem({ text }: { text: string | undefined }): VNode {
  return (
    <p class="problem" role="alert">
      {text}
    </p>
  );
}

/** A field whose text is kept under `name`. Enter submits its form, except on a touch keyboard, which has no Shift-Enter. */
export function DraftField({ name, ...rest }: { name: string; "aria-label": string; placeholder: string }): VNode {
  useWatched(kept);
  return (
    <textarea
      {...rest}
      rows={1}
      data-key="m"
      value={recall(name)}
      onInput={({ currentTarget }) => keep(name, currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || event.shiftKey || event.isComposing || isTouch()) return;
        event.preventDefault();
        event.currentTarget.form?.requestSubmit();
      }}
    />
  );
}

export function focusField(): void {
  if (!isTouch()) document.querySelector<HTMLElement>("main textarea")?.focus();
}

interface DialogProps {
  title: string;
  children: ComponentChildren;
  buttons?: ComponentChildren;
  problem?: string;
  onSubmit?(this: void): void;
}

export function Dialog({ title, children, buttons, problem, onSubmit }: DialogProps): VNode {
  const { open } = useContext(AppContext);
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing gives the focus back.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} aria-label={title} onClose={({ currentTarget }) => currentTarget.isConnected && open()}>
      <form onSubmit={(event) => (event.preventDefault(), onSubmit?.())}>
        <h2>{title}</h2>
        <div class="body">{children}</div>
        <Problem text={problem} />
        <div class="row wrap buttons">
          <button type="button" onClick={() => open()}>
            {buttons ? "Cancel" : "Close"}
          </button>
          {buttons}
        </div>
      </form>
    </dialog>
  );
}

export function Back(): VNode {
  return (
    <a class="button back" href="?" aria-label="All sessions">
      ‹
    </a>
  );
}
