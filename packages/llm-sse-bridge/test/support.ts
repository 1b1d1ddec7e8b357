import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { createChannel, transportPair } from "@fairlead/frame-codec";
import { onTestFinished } from "vitest";
import {
  type Api,
  type BridgeError,
  type BridgeOptions,
  bridgeFetch,
  type CallReport,
  channelUpstream,
  type Delta,
  type HttpUpstreamOptions,
  httpUpstream,
  observe,
  type ReplyReport,
  type ServeUpstreamOptions,
  serveUpstream,
  startBridge,
  type Upstream,
} from "../src/index.ts";
import { type Script, startScriptedModel } from "../src/testing.ts";

export const APIS: Api[] = ["openai-chat", "openai-responses", "anthropic-messages"];
export const KEY = "sk-dummy-0123456789/abcdefghij";
export const ROUTES = {
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  "anthropic-messages": "/v1/messages",
};

export function ask(api: Api, fields: object = {}, text = "hi") {
  const messages = [{ role: "user", content: text }];
  return { model: "m", stream: true, ...(api === "openai-responses" ? { input: messages } : { messages }), ...fields };
}

export async function scripted(api: Api, script: Script, options: Partial<HttpUpstreamOptions> = {}) {
  const model = await startScriptedModel({ api, script, apiKey: KEY });
  onTestFinished(model.close);
  return { model, upstream: httpUpstream({ api, baseUrl: model.baseUrl, apiKey: KEY, ...options }) };
}

/** A provider that answers however the test likes. */
export async function rawServer(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export function canned(api: Api, pieces: (string | Uint8Array)[], type = "text/event-stream"): Upstream {
  return { api, call: async () => ({ status: 200, headers: { "content-type": type }, body: pieces }) };
}

export function watched(inner: Upstream) {
  const seen = { deltas: [] as Delta[], replies: [] as ReplyReport[], errors: [] as BridgeError[] };
  const failures: CallReport[] = [];
  const upstream = observe(inner, {
    onDelta: (delta) => void seen.deltas.push(delta),
    onReply: (report) => void seen.replies.push(report),
    onFailure: (error, report) => {
      seen.errors.push(error);
      failures.push(report);
    },
  });
  return { ...seen, failures, upstream };
}

/** One call through the portless endpoint. */
export function post(upstream: Upstream, body: object = ask(upstream.api), init: RequestInit = {}) {
  const request = { method: "POST", body: JSON.stringify(body), ...init };
  return bridgeFetch({ upstream })(`http://bridge.invalid${ROUTES[upstream.api]}`, request);
}

/** What the client and the host each make of one call. */
export async function relay(inner: Upstream, body: object = ask(inner.api)) {
  const { upstream, replies, errors, deltas, failures } = watched(inner);
  const response = await post(upstream, body);
  const text = await response.text();
  return { response, text, deltas, reply: replies[0]!, error: errors[0]!, failure: failures[0]!, replies, errors };
}

export async function listening(upstream: Upstream, options: Partial<BridgeOptions> = {}) {
  const bridge = await startBridge({ upstream, ...options });
  onTestFinished(bridge.close);
  const send = (body: object | string = ask(upstream.api), { headers, ...init }: Init = {}) =>
    fetch(bridge.url + ROUTES[upstream.api], {
      method: "POST",
      headers: { authorization: `Bearer ${bridge.token}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      ...init,
    });
  return { ...bridge, send };
}
type Init = Omit<RequestInit, "headers"> & { headers?: Record<string, string> };

/** The upstream as a sandbox sees it, and every frame that crossed in either direction. */
export function overChannel(inner: Upstream, options?: ServeUpstreamOptions) {
  const frames: Record<string, unknown>[] = [];
  const [host, sandbox] = transportPair().map((transport) => {
    const send = transport.send.bind(transport);
    transport.send = (frame) => {
      frames.push(frame as Record<string, unknown>);
      return send(frame);
    };
    return createChannel(transport);
  });
  onTestFinished(() => host!.close());
  const stop = serveUpstream(host!, inner, options);
  return { upstream: channelUpstream(sandbox!, { api: inner.api }), frames, host: host!, sandbox: sandbox!, stop };
}

export function eventsOf(sse: string) {
  return [...sse.matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]!));
}

export function cutAt(text: string, positions: number[]): Uint8Array[] {
  const bytes = Buffer.from(text);
  const cuts = [0, ...positions.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return cuts.slice(1).map((end, at) => bytes.subarray(cuts[at], end));
}
