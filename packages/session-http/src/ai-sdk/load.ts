import type { StoredEvent } from "@fairlead/live-session/host";
import { type ChatTransport, readUIMessageStream, type UIMessage } from "ai";
import type { SessionClient } from "../client.ts";
import { Reply } from "./reply.ts";
import { readRuns, replyIdOf } from "./runs.ts";
import { streamOf } from "./stream.ts";
import { answersIn, type ChatTransportOptions, transportOf } from "./transport.ts";

export interface LoadChatOptions extends ChatTransportOptions {
  /** About how many of the latest events to load. Default 2,000. */
  maxEvents?: number;
  signal?: AbortSignal;
}

/** What `new Chat` and `useChat` take. With `resume: true`, a run that is under way is then streamed from its start. */
export interface LoadedChat<Shown extends UIMessage> {
  id: string;
  messages: Shown[];
  transport: ChatTransport<Shown>;
  /** Sends each approval as soon as it is answered. */
  sendAutomaticallyWhen(this: void, chat: { messages: Shown[] }): boolean;
}

/** The session as a chat. One that does not exist yet has no messages. */
export async function loadChat<Shown extends UIMessage = UIMessage>(
  client: SessionClient,
  name: string,
  { maxEvents = 2000, signal, ...options }: LoadChatOptions = {},
): Promise<LoadedChat<Shown>> {
  const { ended, underWay = [] } = await readRuns(client, name, { count: maxEvents, signal });
  const messages: UIMessage[] = [];
  for (const run of ended) messages.push(...userMessagesOf(run), ...(await replyOf(run)));
  return {
    id: name,
    messages: [...messages, ...userMessagesOf(underWay)] as Shown[],
    transport: transportOf(client, new Map(underWay[0] ? [[name, underWay[0].seq]] : []), options),
    sendAutomaticallyWhen: (chat) => chat.messages.some((message) => answersIn(message).length > 0),
  };
}

function userMessagesOf(run: StoredEvent[]): UIMessage[] {
  return run
    .filter((event) => event.type === "user_message")
    .map(({ messageId, text, parts = [{ type: "text", text }] }) => ({
      id: messageId,
      role: "user",
      parts: parts.map((part) =>
        part.type === "text"
          ? part
          : { type: "file", mediaType: part.mimeType, url: `data:${part.mimeType};base64,${part.data}` },
      ),
    }));
}

async function replyOf(run: StoredEvent[]): Promise<UIMessage[]> {
  const reply = new Reply();
  const stream = streamOf(() => run.flatMap((event) => reply.add(event)).values());
  let last: UIMessage | undefined;
  for await (last of readUIMessageStream({ stream }));
  return last && run[0] ? [{ ...last, id: replyIdOf(run[0]) }] : [];
}
