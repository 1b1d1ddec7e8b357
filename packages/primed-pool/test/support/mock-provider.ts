// A model provider on loopback, for Anthropic Messages, Chat Completions and Responses. It records every body, and
// models a prompt cache: entries are written at markers, are readable once the response starts, and expire.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, type Reply, sendReply } from "./mock-replies.ts";

interface Part {
  text?: string;
  cache_control?: unknown;
  prompt_cache_breakpoint?: unknown;
}
interface Message {
  role?: string;
  content?: string | Part[];
  tools?: unknown[];
}
export interface Body extends Record<string, unknown> {
  system?: string | Part[];
  instructions?: string;
  messages?: Message[];
  input?: Message[];
  tools?: unknown[];
}

export interface Block {
  role: string;
  text: string;
  isMarked: boolean;
}

export interface Recorded {
  api: Api;
  body: Body;
  headers: IncomingHttpHeaders;
  blocks: Block[];
  tools: unknown[];
  /** The last text in the user role. */
  input: string;
  isPrimer: boolean;
  prompt: number;
  cacheRead: number;
  cacheWrite: number;
  isClosed: boolean;
}

export interface MockProvider extends AsyncDisposable {
  url: string;
  requests: Recorded[];
  /** Replace it to script the model. What it leaves out defaults to an echo of the input. */
  respond(request: Recorded): Reply | undefined | Promise<Reply | undefined>;
  /** A shorter prefix is not cached. */
  minCacheTokens: number;
  /** Moves the cache's clock. */
  advance(ms: number): void;
  close(): Promise<void>;
}

const TTL_MS = 5 * 60_000;

export async function startMockProvider({ latencyMs = 0, isRecording = true } = {}): Promise<MockProvider> {
  const cache = new Map<string, number>();
  let now = 0;

  /** Fills in what the request reads and writes, and returns the step that makes its writes readable. */
  function consultCache(request: Recorded): () => void {
    const { api, body, blocks, tools } = request;
    // Unless told otherwise OpenAI caches every prefix, and does not report the write.
    const isImplicit = api !== "anthropic" && !body.prompt_cache_options;
    const hash = createHash("sha256").update(JSON.stringify([body.model, body.prompt_cache_key, tools]));
    const prefixes = blocks.map(({ role, text, isMarked }) => {
      request.prompt += Math.ceil(text.length / 4);
      return { id: hash.update(`${role}\0${text}\0`).copy().digest("hex"), tokens: request.prompt, isMarked };
    });
    const read = prefixes.findLast(({ id }) => (cache.get(id) ?? 0) > now);
    request.cacheRead = read?.tokens ?? 0;
    const written = prefixes.filter(
      ({ tokens, isMarked }) => tokens >= mock.minCacheTokens && (isMarked || isImplicit),
    );
    if (!isImplicit) request.cacheWrite = Math.max(0, (written.at(-1)?.tokens ?? 0) - request.cacheRead);
    return () => {
      for (const { id } of read ? [read, ...written] : written) cache.set(id, now + TTL_MS);
    };
  }

  async function serve(api: Api, body: Body, headers: IncomingHttpHeaders, response: ServerResponse): Promise<void> {
    const request = record(api, body, headers);
    response.on("close", () => (request.isClosed = true));
    const commit = consultCache(request);
    if (isRecording) mock.requests.push(request);
    const reply = { text: request.isPrimer ? "OK" : `echo: ${request.input}`, ...(await mock.respond(request)) };
    if (latencyMs > 0) await sleep(latencyMs);
    if (!reply.status) commit();
    sendReply(response, request, reply);
  }

  const server = createServer((incoming, response) => {
    const api = API_BY_PATH[new URL(incoming.url ?? "", "http://mock").pathname];
    if (!api || incoming.method !== "POST") return void response.writeHead(404).end();
    json(incoming)
      .then((body) => serve(api, body as Body, incoming.headers, response))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = async (): Promise<void> => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  const mock: MockProvider = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    respond: () => undefined,
    minCacheTokens: 1024,
    advance: (ms) => void (now += ms),
    close,
    [Symbol.asyncDispose]: close,
  };
  return mock;
}

const API_BY_PATH: Record<string, Api> = {
  "/v1/messages": "anthropic",
  "/v1/chat/completions": "chat",
  "/v1/responses": "responses",
};

function record(api: Api, body: Body, headers: IncomingHttpHeaders): Recorded {
  const messages = [
    { role: "system", content: body.system ?? body.instructions },
    ...(body.messages ?? body.input ?? []),
  ];
  const blocks = messages.flatMap(({ role = "", content = [] }: Message) =>
    (typeof content === "string" ? [{ text: content }] : content).map((part: Part) => ({
      role,
      text: part.text ?? "",
      isMarked: Boolean(part.cache_control ?? part.prompt_cache_breakpoint),
    })),
  );
  const tools = [body, ...messages].flatMap((holder) => ("tools" in holder && holder.tools) || []);
  const input = blocks.findLast(({ role }) => role === "user")?.text ?? "";
  const isPrimer = input.endsWith('answer only "OK".');
  return {
    api,
    body,
    headers,
    blocks,
    tools,
    input,
    isPrimer,
    prompt: 0,
    cacheRead: 0,
    cacheWrite: 0,
    isClosed: false,
  };
}
