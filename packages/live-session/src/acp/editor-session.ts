import { once } from "node:events";
import type { AgentContext, McpServer, PermissionOption, StopReason } from "@agentclientprotocol/sdk";
import type { Store } from "@fairlead/durable-outbox";
import { abortable, withFields } from "@fairlead/internals";
import type { Message } from "../host/message.ts";
import type { ApprovalRequest, Approve } from "../host/options.ts";
import type { OpenedSession, Session } from "../host/session-api.ts";
import type { SessionEvent } from "../journal/events.ts";
import { readSession, type SessionSummary } from "../journal/queries.ts";
import { Updates } from "./updates.ts";

/** In the form that `@fairlead/mcp` takes. */
export type AcpMcpServer =
  | { command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> };

/** What a session gives its `approve`, and what `@fairlead/harness` adds to that. */
interface Question {
  signal: AbortSignal;
  offer?: { what: string; save(this: void): void } | undefined;
  isHost?: true;
}

export interface AcpOpenRequest {
  /** These four go to `openSession`. Leave `approve` out, and the editor is never asked. */
  name: string;
  onEvent(event: SessionEvent): void;
  approve: Approve;
  signal: AbortSignal;
  /** The editor's project. */
  cwd: string;
  mcpServers: Record<string, AcpMcpServer>;
}

interface Parts {
  name: string;
  cwd: string;
  mcpServers: readonly McpServer[];
  client: AgentContext;
  open(request: AcpOpenRequest): Promise<Session | OpenedSession>;
}

const STOP_REASONS = {
  completed: "end_turn",
  aborted: "cancelled",
  turn_limit: "max_turn_requests",
  budget: "max_tokens",
} as const;

/** One session, as one editor sees it. */
export class EditorSession {
  readonly #parts: Parts;
  readonly #updates: Updates;
  readonly #closing = new AbortController();
  readonly #alwaysAllowed = new Set<string>();
  /** An editor shows nothing for a session until it has its id, so early warnings wait for the first prompt. */
  #early: SessionEvent[] | undefined = [];
  readonly #turns = new Set<Promise<StopReason>>();
  #isOpen = false;
  #cancel = new AbortController();
  #opened: Promise<Session | OpenedSession> | undefined;
  #closed: Promise<void> | undefined;

  constructor(parts: Parts) {
    const { name: sessionId, cwd, client } = parts;
    this.#parts = parts;
    this.#updates = new Updates(cwd, (update) => client.notify("session/update", { sessionId, update }));
  }

  async open(): Promise<Session> {
    const { name, cwd, mcpServers, open } = this.#parts;
    this.#closing.signal.throwIfAborted();
    const servers = Object.fromEntries(mcpServers.map((server) => [server.name, toConfig(server, cwd)]));
    const options: Omit<AcpOpenRequest, "cwd" | "mcpServers"> = {
      name,
      onEvent: (event) => (this.#early ? this.#early.push(event) : this.#updates.show(event)),
      approve: (call, question) => this.#ask(call, question),
      signal: this.#closing.signal,
    };
    this.#opened ??= open(withFields(options, { cwd, mcpServers: servers })).catch((error: unknown) => {
      this.#opened = undefined;
      throw error;
    });
    const opened = await this.#opened;
    this.#isOpen = true;
    return "session" in opened ? opened.session : opened;
  }

  /** Shows the journal. An unfinished run waits for the next prompt, so that opening a thread runs nothing. */
  async load(store: Store, status: SessionSummary["status"]): Promise<void> {
    if (status === "idle") await this.open();
    for await (const event of readSession(store, this.#parts.name, { signal: this.#closing.signal })) {
      this.#updates.replay(event);
      await this.#updates.written();
    }
    if (status === "idle") return;
    const isWaiting = status === "waiting";
    this.#updates.endCalls(isWaiting ? "It waits for an answer" : "Interrupted: the outcome is unknown");
    this.#updates.note(
      `This run ${isWaiting ? "waits for an answer" : "was interrupted"}. It goes on with your next message.`,
    );
    await this.#updates.written();
  }

  prompt(message: Message, requestSignal: AbortSignal): Promise<StopReason> {
    const turn = this.#takeTurn(message, requestSignal).finally(() => this.#turns.delete(turn));
    this.#turns.add(turn);
    return turn;
  }

  async #takeTurn(message: Message, requestSignal: AbortSignal): Promise<StopReason> {
    const { signal } = this.#cancel;
    // A request also aborts when the editor leaves, and that must leave the run to be resumed.
    const onAbort = (): void => void setImmediate(() => this.#closing.signal.aborted || void this.cancel());
    requestSignal.addEventListener("abort", onAbort);
    this.#updates.beginTurn();
    for (const event of this.#early ?? []) this.#updates.show(event);
    this.#early = undefined;
    try {
      const session = await this.open();
      if (signal.aborted) return await session.abort().then(() => "cancelled");
      const { reason, error, isCutOff, isRefused } = await session.prompt(message, { signal });
      if (signal.aborted) return "cancelled";
      if (isCutOff) return "max_tokens";
      if (isRefused) return "refusal";
      if (reason === "error") throw new Error(error);
      return STOP_REASONS[reason];
    } catch (error) {
      if (signal.aborted || this.#closing.signal.aborted) return "cancelled";
      throw error;
    } finally {
      requestSignal.removeEventListener("abort", onAbort);
      // No update may follow the response.
      if (this.#closing.signal.aborted) this.#updates.endCalls("The session was closed");
      await this.#updates.written();
    }
  }

  /** Resolves once the runs have ended. One whose session is still opening is not waited for. */
  async cancel(): Promise<void> {
    this.#cancel.abort();
    this.#cancel = new AbortController();
    if (this.#isOpen) await Promise.allSettled(this.#turns);
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#shutDown());
  }

  async #shutDown(): Promise<void> {
    this.#closing.abort(new Error("The session was closed"));
    const opened = await this.#opened?.catch(() => undefined);
    await opened?.[Symbol.asyncDispose]();
    this.#updates.endCalls("The session was closed");
  }

  async #ask(call: ApprovalRequest, { signal, offer, isHost }: Question): Promise<boolean> {
    if (call.isApproved || (!isHost && this.#alwaysAllowed.has(call.name))) return true;
    const { name: sessionId, client } = this.#parts;
    const options: PermissionOption[] = [
      { optionId: "allow", kind: "allow_once", name: "Allow" },
      ...(isHost
        ? []
        : [{ optionId: "always", kind: "allow_always", name: `Allow ${call.name} from now on` } as const]),
      ...(offer
        ? [{ optionId: "project", kind: "allow_always", name: `Allow ${offer.what} in this project` } as const]
        : []),
      { optionId: "reject", kind: "reject_once", name: "Reject" },
    ];
    const toolCall = this.#updates.propose(call, isHost && `Connect to ${String(call.arguments.host)}`);
    let isAllowed = false;
    try {
      const asked = client.request(
        "session/request_permission",
        { sessionId, toolCall, options },
        { cancellationSignal: signal },
      );
      const { outcome } = await abortable(asked, signal);
      const choice = outcome.outcome === "selected" ? outcome.optionId : undefined;
      if (choice === "always") this.#alwaysAllowed.add(call.name);
      if (choice === "project") offer?.save();
      return (isAllowed = options.some(({ optionId, kind }) => optionId === choice && kind !== "reject_once"));
    } catch (error) {
      // An editor that disconnects has not refused the call. It is asked again when it loads the session.
      if (this.#closing.signal.aborted && !signal.aborted) await once(signal, "abort");
      throw error;
    } finally {
      if (isHost) this.#updates.settle(call.callId, isAllowed);
    }
  }
}

function toConfig(server: McpServer, cwd: string): AcpMcpServer {
  const toRecord = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  if ("url" in server) return { type: server.type, url: server.url, headers: toRecord(server.headers) };
  return { command: server.command, args: server.args, env: toRecord(server.env), cwd };
}
