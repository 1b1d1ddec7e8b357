import type { ServerResponse } from "node:http";

export type Api = "anthropic" | "chat" | "responses";

export interface Reply {
  text?: string;
  /** An error status, with `error` merged into its body. */
  status?: number;
  error?: object;
  headers?: Record<string, string>;
  /** `tool` calls a tool, `length` runs out of tokens, `cut` drops the connection, and `stall` never ends. */
  fault?: "tool" | "length" | "cut" | "stall";
  /** Sent as it is. */
  raw?: string;
}

interface Request {
  api: Api;
  body: Record<string, unknown>;
  prompt: number;
  cacheRead: number;
  cacheWrite: number;
}

interface Rendered {
  whole: object;
  events: ({ type: string } & Record<string, unknown>)[];
}

let serial = 0;

export function sendReply(response: ServerResponse, request: Request, reply: Reply): void {
  const { status, fault } = reply;
  const isStream = request.body.stream === true && !status;
  response.writeHead(status ?? 200, {
    "content-type": isStream ? "text/event-stream" : "application/json",
    ...reply.headers,
  });
  if (reply.raw !== undefined) return void response.end(reply.raw);
  if (status) {
    const error = { type: "api_error", message: `mock status ${status}`, ...reply.error };
    return void response.end(JSON.stringify({ type: "error", error }));
  }
  const { whole, events } = { anthropic, chat, responses }[request.api](request, reply, `mock_${++serial}`);
  const text = JSON.stringify(whole);
  const pieces = isStream
    ? events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    : [text.slice(0, 10), text.slice(10)];
  if (fault === "stall") response.write(pieces[0]);
  else if (fault === "cut") response.write(pieces.slice(0, isStream ? 3 : 1).join(""), () => response.destroy());
  else response.end(pieces.join(""));
}

function anthropic({ body, prompt, cacheRead, cacheWrite }: Request, { text, fault }: Reply, id: string): Rendered {
  const usage = {
    input_tokens: prompt - cacheRead - cacheWrite,
    output_tokens: 5,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
  };
  const isTool = fault === "tool";
  const block = isTool ? { type: "tool_use", id: `toolu_${id}`, name: "lookup", input: {} } : { type: "text", text };
  const stop = {
    stop_reason: isTool ? "tool_use" : fault === "length" ? "max_tokens" : "end_turn",
    stop_sequence: null,
  };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, usage };
  const delta = isTool ? { type: "input_json_delta", partial_json: "{}" } : { type: "text_delta", text };
  return {
    whole: { ...message, content: [block], ...stop },
    events: [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: isTool ? block : { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: stop, usage },
      { type: "message_stop" },
    ],
  };
}

function chat({ body, prompt, cacheRead, cacheWrite }: Request, { text, fault }: Reply, id: string): Rendered {
  const call = { id, type: "function", function: { name: "lookup", arguments: "{}" } };
  const message = {
    role: "assistant",
    ...(fault === "tool" ? { content: null, tool_calls: [call] } : { content: text }),
  };
  const details = { cached_tokens: cacheRead, cache_write_tokens: cacheWrite };
  const usage = { prompt_tokens: prompt, completion_tokens: 5, prompt_tokens_details: details };
  const choices = [{ index: 0, message, finish_reason: fault === "length" ? "length" : "stop" }];
  return { whole: { id, object: "chat.completion", model: body.model, choices, usage }, events: [] };
}

function responses({ body, prompt, cacheRead, cacheWrite }: Request, { text, fault }: Reply, id: string): Rendered {
  const item =
    fault === "tool"
      ? { type: "function_call", id: `fc_${id}`, call_id: id, name: "lookup", arguments: "{}" }
      : {
          type: "message",
          id: `msg_${id}`,
          role: "assistant",
          content: [{ type: "output_text", text, annotations: [] }],
        };
  const usage = {
    input_tokens: prompt,
    input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    output_tokens: 5,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: prompt + 5,
  };
  const status = fault === "length" ? "incomplete" : "completed";
  const details = fault === "length" ? { reason: "max_output_tokens" } : null;
  const whole = {
    id,
    object: "response",
    model: body.model,
    status,
    incomplete_details: details,
    output: [item],
    usage,
  };
  return {
    whole,
    events: [
      { type: "response.created", response: { id } },
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_item.done", output_index: 0, item },
      { type: `response.${status}`, response: whole },
    ],
  };
}
