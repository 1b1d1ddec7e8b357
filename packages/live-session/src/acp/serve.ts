import { randomBytes } from "node:crypto";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import {
  agent,
  type AgentContext,
  ndJsonStream,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import type { Store } from "@fairlead/durable-outbox";
import { messageOf } from "@fairlead/internals";
import type { OpenedSession, Session } from "../host/session-api.ts";
import { inspectSession } from "../journal/queries.ts";
import { promptParts } from "./content.ts";
import { type AcpOpenRequest, EditorSession } from "./editor-session.ts";

const INTERNAL_ERROR = -32603;

export interface AcpOptions {
  /** The store that `open` journals to. `session/load` replays from it. */
  store: Store;
  /** Starts or resumes the session of that name. */
  open(request: AcpOpenRequest): Promise<Session | OpenedSession>;
  /** What the editor calls this agent. */
  agentInfo?: { name: string; version: string };
  /** Default: this process's stdin and stdout. Nothing else may write to `output`. */
  input?: Readable;
  output?: Writable;
}

export interface AcpAgent extends AsyncDisposable {
  /** Resolves once the editor has left, or `close` was called, and every session is closed. */
  closed: Promise<void>;
  /** Unfinished runs stay in the journal. */
  close(): Promise<void>;
}

/** An agent for one editor, over version 1 of the Agent Client Protocol. */
export function serveAcp(options: AcpOptions): AcpAgent {
  const { store, open, agentInfo, input = process.stdin, output = process.stdout } = options;
  const sessions = new Map<string, EditorSession>();

  function find(sessionId: string): EditorSession {
    const session = sessions.get(sessionId);
    if (!session) throw RequestError.sessionNotFound(sessionId);
    return session;
  }

  async function remove(name: string, session: EditorSession): Promise<void> {
    await session.close();
    if (sessions.get(name) === session) sessions.delete(name);
  }

  async function add(
    name: string,
    { params: { cwd, mcpServers }, client }: { params: NewSessionRequest; client: AgentContext },
    prepare: (session: EditorSession) => Promise<unknown>,
  ): Promise<void> {
    if (!isAbsolute(cwd)) throw RequestError.invalidParams(undefined, "cwd must be an absolute path");
    connection.signal.throwIfAborted();
    const earlier = sessions.get(name);
    const session = new EditorSession({ name, cwd, mcpServers, client, open });
    sessions.set(name, session);
    try {
      await earlier?.close();
      await prepare(session);
    } catch (error) {
      await remove(name, session);
      explain(error);
    }
  }

  const connection = agent({ name: agentInfo?.name })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo,
      authMethods: [],
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true, image: true },
        mcpCapabilities: { http: true, sse: true },
        sessionCapabilities: { close: {} },
      },
    }))
    .onRequest("session/new", async (request) => {
      const sessionId = randomBytes(6).toString("hex");
      await add(sessionId, request, (session) => session.open());
      return { sessionId };
    })
    .onRequest("session/load", async (request) => {
      const { sessionId } = request.params;
      await add(sessionId, request, async (session) => {
        const summary = await inspectSession(store, sessionId, { signal: request.signal });
        if (!summary) throw RequestError.sessionNotFound(sessionId);
        await session.load(store, summary.status);
      });
      return {};
    })
    .onRequest("session/prompt", async ({ params, signal }) => ({
      stopReason: await find(params.sessionId).prompt(promptParts(params.prompt), signal).catch(explain),
    }))
    .onRequest("session/close", async ({ params: { sessionId } }) => {
      const session = find(sessionId);
      await session.cancel();
      await remove(sessionId, session);
      return {};
    })
    .onNotification("session/cancel", ({ params }) => void sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(output), Readable.toWeb(input) as ReadableStream<Uint8Array>));

  // Close the sessions at once, so that a request that fails with the connection is not taken for the user's answer.
  const left = Promise.withResolvers<unknown>();
  connection.signal.addEventListener("abort", () =>
    left.resolve(Promise.all([...sessions.values()].map((session) => session.close()))),
  );
  const closed = left.promise.then(() => {});
  const close = (): Promise<void> => {
    connection.close();
    return closed;
  };
  return { closed, close, [Symbol.asyncDispose]: close };
}

/** The SDK would say only "Internal error", and the message is what an editor shows. */
function explain(error: unknown): never {
  throw error instanceof RequestError ? error : new RequestError(INTERNAL_ERROR, messageOf(error));
}
