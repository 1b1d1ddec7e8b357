// The servers of relay.bench.ts, each run as a process of its own: `servers.ts mock`, `pipe URL` or `bridge URL`.
import { Agent, createServer, type RequestListener, request } from "node:http";
import type { AddressInfo } from "node:net";
import { httpUpstream, startBridge } from "@fairlead/llm-sse-bridge";

const [role, target = ""] = process.argv.slice(2);
const envelope = { id: "chatcmpl-0123456789abcdefghijklmnop", created: 1_770_000_000, model: "mock-1" };
const usage = { prompt_tokens: 20, completion_tokens: 200, total_tokens: 220 };

function chunk(delta: object, finish_reason: string | null = null): string {
  const choices = [{ index: 0, delta, logprobs: null, finish_reason }];
  return `data: ${JSON.stringify({ ...envelope, object: "chat.completion.chunk", choices })}\n\n`;
}

/** Streams `word` 200 times, a write for each chunk. */
function mock(): RequestListener {
  return (incoming, response) => {
    let text = "";
    incoming.on("data", (piece: Buffer) => (text += piece.toString()));
    incoming.on("end", () => {
      const { stream, word } = JSON.parse(text) as { stream: boolean; word: string };
      if (!stream) {
        const choices = [
          { index: 0, message: { role: "assistant", content: word.repeat(200) }, finish_reason: "stop" },
        ];
        response.setHeader("content-type", "application/json");
        response.end(JSON.stringify({ ...envelope, object: "chat.completion", choices, usage }));
        return;
      }
      response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk({ role: "assistant" }));
      for (let count = 0; count < 200; count++) response.write(chunk({ content: word }));
      response.end(`${chunk({}, "stop")}data: [DONE]\n\n`);
    });
  };
}

function pipe(): RequestListener {
  const agent = new Agent({ keepAlive: true });
  const { hostname, port } = new URL(target);
  return (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const outgoing = request({ hostname, port, method, path, headers, agent }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(outgoing);
  };
}

if (role === "bridge") {
  const upstream = httpUpstream({ api: "openai-chat", baseUrl: `${target}/v1`, apiKey: "sk-dummy-0123456789abcdef" });
  const { url, token } = await startBridge({ upstream });
  process.send?.({ url, token });
} else {
  const server = createServer({ keepAliveTimeout: 0 }, role === "mock" ? mock() : pipe());
  server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => {
    process.send?.({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "none" });
  });
}
process.on("disconnect", () => process.exit());
