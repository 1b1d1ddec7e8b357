import type { VNode } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { AppContext, linkTo, randomId } from "./app.ts";
import { Back, DraftField, focusField, Problem } from "./controls.tsx";
import { useAction } from "./hooks.ts";
import { keep, recall } from "./kept.ts";

const COPIES = [1, 2, 3, 4];

export function NewTask(): VNode {
  const { client, project, go, refreshList } = useContext(AppContext);
  const { run, isBusy, problem } = useAction();
  const [name, setName] = useState("");
  const [copies, setCopies] = useState(0);
  useLayoutEffect(focusField, []);

  async function start(): Promise<void> {
    const [message, screen] = [recall("task"), location.search];
    if (message.trim() === "") return focusField();
    // The same task gets the same name until it has started, so that trying again cannot start it twice.
    const tried = recall("tried-task");
    const id = tried.slice(12) === message ? tried.slice(0, 12) : randomId(6);
    keep("tried-task", id + message);
    const base = name.trim() || id;
    const names = copies > 1 ? COPIES.slice(0, copies).map((number) => `${base}-${number}`) : [base];
    for (const one of names) await client.create({ name: one, message, inCopy: copies > 0 });
    keep("tried-task", "");
    if (recall("task").startsWith(message)) keep("task", recall("task").slice(message.length));
    refreshList();
    if (location.search === screen) go(linkTo(names[0] ?? base));
  }

  return (
    <form class="card" onSubmit={(event) => (event.preventDefault(), run(start))}>
      <div class="row">
        <Back />
        <h1>What should the agent do?</h1>
      </div>
      <DraftField name="task" aria-label="Task" placeholder="Describe the task" />
      <div class="row wrap options">
        {project?.offersCopies && (
          <label>
            Work in
            <select value={copies} onChange={({ currentTarget }) => setCopies(Number(currentTarget.value))}>
              <option value={0}>The project's folder</option>
              {COPIES.map((number) => (
                <option value={number}>
                  {number === 1 ? "A copy of its own" : `${number} copies, for ${number} attempts`}
                </option>
              ))}
            </select>
          </label>
        )}
        <label>
          Name
          <input
            maxLength={190}
            autocomplete="off"
            placeholder="Optional"
            value={name}
            onInput={({ currentTarget }) => setName(currentTarget.value)}
          />
        </label>
        <button class="primary" aria-disabled={isBusy}>
          {isBusy ? "Starting…" : "Start"}
        </button>
      </div>
      <p class="note">
        {copies > 0
          ? "Your folder stays as it is until you apply an attempt."
          : project && `It works in ${project.folder}`}
      </p>
      <Problem text={problem} />
    </form>
  );
}

export function TokenForm({
  wasRefused,
  onToken,
}: {
  wasRefused: boolean;
  onToken(this: void, token: string): void;
}): VNode {
  const [text, setText] = useState("");
  useLayoutEffect(() => document.querySelector("input")?.focus(), []);
  return (
    <form class="card" onSubmit={(event) => (event.preventDefault(), onToken(tokenIn(text.trim()) ?? text.trim()))}>
      <h1>This page needs the server's token</h1>
      <p>
        Open the address that <code>fairlead serve</code> printed, or paste it here. Nothing that you have typed is
        lost.
      </p>
      <div class="row wrap options">
        <label>
          Token
          <input
            type="password"
            required
            autocomplete="off"
            pattern="\s*[!-~]+\s*"
            value={text}
            onInput={({ currentTarget }) => setText(currentTarget.value)}
          />
        </label>
        <button class="primary">Connect</button>
      </div>
      <Problem text={wasRefused ? "The server refused that token." : ""} />
    </form>
  );
}

export function tokenIn(address: string): string | undefined {
  return new URLSearchParams(address.split("#")[1]).get("token") || undefined;
}
