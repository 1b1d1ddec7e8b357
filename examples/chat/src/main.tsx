import { Chat, useChat } from "@ai-sdk/react";
import { loadChat } from "@fairlead/session-http/ai-sdk";
import { createSessionClient } from "@fairlead/session-http/client";
import { getToolName, isToolUIPart, type UIMessage } from "ai";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";

// The session's name is in the address, so a reload comes back to it.
location.hash ||= crypto.randomUUID();
const client = createSessionClient({ url: `${location.origin}/api` });
const chat = new Chat(await loadChat(client, location.hash.slice(1)));

function Part({ part }: { part: UIMessage["parts"][number] }): ReactNode {
  if (part.type === "text") return <p>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  const answer = (approved: boolean) => () =>
    void chat.addToolApprovalResponse({ id: part.approval?.id ?? "", approved });
  return (
    <p className="tool">
      {getToolName(part)} {JSON.stringify(part.input)}:{" "}
      {part.state === "approval-requested" ? (
        <>
          <button type="button" onClick={answer(true)}>
            Approve
          </button>{" "}
          <button type="button" onClick={answer(false)}>
            Deny
          </button>
        </>
      ) : (
        (part.errorText ?? JSON.stringify(part.output) ?? part.state)
      )}
    </p>
  );
}

function App(): ReactNode {
  const { messages, sendMessage, stop, status, error } = useChat({ chat, resume: true });
  const isBusy = status === "submitted" || status === "streaming";
  return (
    <>
      {messages.map(({ id, role, parts }) => (
        <article key={id} className={role}>
          {parts.map((part, index) => (
            <Part key={index} part={part} />
          ))}
        </article>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: form.get("text") as string })}>
        <input name="text" aria-label="Message" required autoComplete="off" />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
        <button type="button" disabled={!isBusy} onClick={() => void stop()}>
          Stop
        </button>
      </form>
    </>
  );
}

createRoot(document.querySelector("main") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
