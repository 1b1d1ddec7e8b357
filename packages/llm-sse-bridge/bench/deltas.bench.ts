// What crosses a frame channel when an agent resends its transcript for 200 turns, each with a 4 KiB tool result.
// The bytes are those of the NDJSON frames in both directions, streamed replies from the scripted model included.
// On Anthropic's API the cache marker moves to the newest result at each turn.
// The time is that of one more turn on the finished transcript, through `bridgeFetch` and an in-memory channel,
// against a plain `fetch` of the same scripted model, which runs in this process.
import { race, report } from "@fairlead/bench";
import { createChannel, encodeFrame, transportPair } from "@fairlead/frame-codec";
import { bridgeFetch, channelUpstream, httpUpstream, observe, serveUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const TURNS = 200;
const output = (turn: number): string => `line of output ${turn}\n`.repeat(300).slice(0, 4096);

function chatTurn(turn: number): object[] {
  const call = { id: `call_${turn}`, type: "function", function: { name: "bash", arguments: '{"command":"ls"}' } };
  return [
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: call.id, content: output(turn) },
  ];
}

function anthropicTurn(turn: number, isNewest: boolean): object[] {
  const id = `call_${turn}`;
  const marker = isNewest ? { cache_control: { type: "ephemeral" } } : {};
  return [
    { role: "assistant", content: [{ type: "tool_use", id, name: "bash", input: { command: "ls" } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: output(turn), ...marker }] },
  ];
}

for (const [api, route, turnOf] of [
  ["openai-chat", "/v1/chat/completions", chatTurn],
  ["anthropic-messages", "/v1/messages", anthropicTurn],
] as const) {
  const script = () => ({ toolCalls: [{ name: "bash", arguments: { command: "ls" } }] });
  const model = await startScriptedModel({ api, script, keepRequests: false });
  let frameBytes = 0;
  const transports = transportPair();
  for (const transport of transports) {
    const send = transport.send.bind(transport);
    transport.send = (frame) => {
      frameBytes += encodeFrame(frame, "ndjson").length;
      return send(frame);
    };
  }
  const [host, sandbox] = [createChannel(transports[0]), createChannel(transports[1])];
  serveUpstream(host, observe(httpUpstream({ api, baseUrl: model.baseUrl }), { onReply() {} }));
  const throughChannel = bridgeFetch({ upstream: channelUpstream(sandbox, { api }) });

  const bodyAt = (turns: number): string => {
    const history = Array.from({ length: turns }, (_, turn) => turnOf(turn, turn === turns - 1)).flat();
    const messages = [{ role: "user", content: "Go" }, ...history];
    return JSON.stringify({ model: "m", messages, stream: true, stream_options: { include_usage: true } });
  };
  const ask = async (send: typeof fetch, body: string): Promise<void> => {
    const text = await (await send(model.url + route, { method: "POST", body })).text();
    if (!/\[DONE]|message_stop/.test(text)) throw new Error(`The call failed: ${text}`);
  };
  for (let turns = 0; turns <= TURNS; turns++) await ask(throughChannel, bodyAt(turns));
  const transcript = bodyAt(TURNS);
  const detail = `${frameBytes} B of frames, ${transcript.length} B of transcript`;
  report({ work: `Frame bytes for ${TURNS} turns, ${api}`, value: frameBytes / transcript.length, atMost: 3, detail });

  const timed = (send: typeof fetch) => async (): Promise<number> => {
    const began = performance.now();
    for (let count = 0; count < 10; count++) await ask(send, transcript);
    return (performance.now() - began) / 10;
  };
  const ms = await race({ fetch: timed(fetch), channel: timed(throughChannel) });
  report({
    work: `A call with that transcript, against plain fetch, ${api}`,
    value: ms.channel / ms.fetch,
    detail: ms,
  });
  await Promise.all([host.close(), model.close()]);
}
