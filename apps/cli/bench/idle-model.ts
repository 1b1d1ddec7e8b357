// A model that parses nothing, so that its own cost hides no one's. The base URL says what it is to answer.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Plan {
  /** How many turns with tool calls each run has. A reply without one ends it. The last number holds for all later runs. */
  runs: number[];
  calls?: number;
  tool?: string;
  input?: unknown;
}

/** Each conversation needs a `name` of its own, since its requests are only counted. */
export const urlOf = (origin: string, name: string, plan: Plan): string =>
  `${origin}/${name}/${Buffer.from(JSON.stringify(plan)).toString("base64url")}/v1`;

const decode = (encoded: string): Plan => JSON.parse(Buffer.from(encoded, "base64url").toString()) as Plan;

export async function startIdleModel(): Promise<{ origin: string; close(): void }> {
  const plans = new Map<string, Plan & { left: number; made: number }>();
  const server = createServer((request, response) => {
    const [, name = "", encoded = ""] = (request.url ?? "").split("/");
    const plan = plans.get(name) ?? { ...decode(encoded), left: -1, made: 0 };
    plans.set(name, plan);
    if (plan.left < 0) plan.left = (plan.runs.length > 1 ? plan.runs.shift() : plan.runs[0]) ?? 0;
    const calls = Array.from({ length: plan.left-- > 0 ? (plan.calls ?? 1) : 0 }, (_, index) => ({
      index,
      id: `call_${++plan.made}`,
      type: "function",
      function: { name: plan.tool ?? "work", arguments: JSON.stringify(plan.input ?? {}) },
    }));
    const hasCalls = calls.length > 0;
    const delta = {
      role: "assistant",
      content: hasCalls ? "One more step." : "done",
      ...(hasCalls && { tool_calls: calls }),
    };
    const promptTokens = Math.ceil(Number(request.headers["content-length"]) / 4);
    const events = [
      { choices: [{ index: 0, delta }] },
      { choices: [{ index: 0, delta: {}, finish_reason: hasCalls ? "tool_calls" : "stop" }] },
      { choices: [], usage: { prompt_tokens: promptTokens, completion_tokens: 10, total_tokens: promptTokens + 10 } },
    ].map((event) => JSON.stringify({ id: "reply", object: "chat.completion.chunk", model: "m", ...event }));
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end([...events, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
    });
  });
  server.keepAliveTimeout = 600_000;
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
