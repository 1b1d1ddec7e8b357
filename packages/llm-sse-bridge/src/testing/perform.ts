import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { DIALECTS } from "../apis/dialects.ts";
import { errorBody, JSON_TYPE, SSE_TYPE } from "../apis/http-shape.ts";
import { asObject, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { buildReply, type ReplyContext, type Step } from "./step.ts";

export interface Stage extends ReplyContext {
  api: Api;
  body: JsonObject;
  response: ServerResponse;
  /** Aborted when the connection closes. */
  signal: AbortSignal;
  /** Drops the connection, once what was written has gone out. */
  cut(): void;
}

export function sendError(api: Api, response: ServerResponse, { error, headers }: Step): void {
  const { status = 500, message = `Scripted error ${status}`, code = "scripted_error", body } = error ?? {};
  response.writeHead(status, { "content-type": JSON_TYPE, ...headers });
  response.end(body ?? JSON.stringify(errorBody(api, { status, code, message })));
}

/** Plays one step. A step that hangs returns with the response still open. */
export async function perform(step: Step, stage: Stage): Promise<void> {
  const { api, body, response, signal } = stage;
  if (step.delayMs) await sleep(step.delayMs, undefined, { signal });
  if (step.hang === true) return;
  if (step.error) return sendError(api, response, step);

  const reply = buildReply(api, step, stage);
  const isStream = body.stream === true;
  const hasUsage = stage.alwaysStreamsUsage ?? asObject(body.stream_options).include_usage;
  if (isStream && api === "openai-chat" && !hasUsage) delete reply.usage;
  const pieces = new RegExp(`.{1,${step.chunkChars ?? 16}}`, "gsu");
  const split = (text: string): string[] => text.match(pieces) ?? [];
  const events = isStream ? DIALECTS[api].render(reply, split) : split(JSON.stringify(reply));
  const stopAt = step.cut === true ? events.length >> 1 : [step.cut, step.hang].find((at) => typeof at === "number");
  // A Chat stream is whole once it has its finish reason, which usage and the end marker follow.
  const lastNeeded = events.length - (isStream && api === "openai-chat" ? (reply.usage ? 3 : 2) : 1);
  const sent = stopAt === undefined ? events : events.slice(0, Math.min(stopAt, lastNeeded));

  response.writeHead(200, { "content-type": isStream ? SSE_TYPE : JSON_TYPE, ...step.headers });
  if (!step.chunkDelayMs && stopAt === undefined) return void response.end(sent.join(""));
  response.flushHeaders();
  for (const event of sent) {
    response.write(event);
    if (step.chunkDelayMs) await sleep(step.chunkDelayMs, undefined, { signal });
  }
  if (stopAt === undefined) response.end();
  else if (step.cut === true || typeof step.cut === "number") stage.cut();
}
