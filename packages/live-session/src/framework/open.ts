// The shortest way from an agent to a durable session: the choices that a first program would make, made for it.
import { httpUpstream, type Upstream } from "@fairlead/llm-sse-bridge";
import { invalid } from "../errors.ts";
import type { SessionOptions } from "../host/options.ts";
import type { Session } from "../host/session-api.ts";
import type { AgentFactory } from "../runner/adapter.ts";

export interface AgentSessionOptions<Output = unknown>
  extends Omit<SessionOptions<Output>, "name" | "runner" | "store" | "upstream"> {
  /** The session of this name is started, or resumed. */
  name: string;
  /** The SQLite file of the journal. Default `.state/sessions.db`. */
  path?: string;
  /** Default: OpenAI's Responses API, with `OPENAI_API_KEY` and `OPENAI_BASE_URL`, and with all hosted tools allowed. */
  upstream?: Upstream;
}

/** `openSession`, with the agent in this process and the journal in a file, which closing the session closes too. */
export async function openAgentSession<Output = unknown>(
  agent: AgentFactory,
  given: AgentSessionOptions<Output>,
): Promise<Session<Output>> {
  const { path = ".state/sessions.db", upstream = upstreamFromEnvironment(), ...options } = { ...given };
  if (!options.name) throw invalid("openAgentSession needs a name, by which the session is found after a restart");
  if ("store" in options || "runner" in options) throw invalid("For a store or runner of your own, use openSession");
  // A sandboxed runner loads this package too, and needs neither.
  const [{ openSqliteStore }, { inProcessRunner, openSession }] = await Promise.all([
    import("@fairlead/durable-outbox/sqlite"),
    import("../host.ts"),
  ]);
  const runner = inProcessRunner(agent);
  const store = await openSqliteStore({ path });
  try {
    const session = await openSession({ ...options, store, upstream, runner });
    const close = session.close.bind(session);
    session.close = (how) => close(how).finally(() => store.close());
    return session;
  } catch (error) {
    await store.close();
    throw error;
  }
}

function upstreamFromEnvironment(): Upstream {
  const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey } = process.env;
  if (!baseUrl && !apiKey) throw invalid("Set OPENAI_API_KEY, or pass an upstream");
  // An agent in this process has the network anyway, so a provider's tools give it nothing more.
  return httpUpstream({ api: "openai-responses", baseUrl: baseUrl || undefined, apiKey, hostedTools: "all" });
}
