import { createChannel, defineMessage, transportPair } from "@fairlead/frame-codec";
import { piAgent } from "@fairlead/live-session/pi";
import { serveSession } from "@fairlead/live-session/runner";
import { functionUpstream, serveUpstream } from "@fairlead/llm-sse-bridge";
import { COMMON_API } from "@fairlead/llm-sse-bridge/providers";
import { z } from "zod";

/** Takes one turn with a canned reply, in memory, so that V8 has compiled what a first prompt needs. */
export async function warmUp(): Promise<void> {
  const frame = (type: string) => defineMessage(type, z.looseObject({}));
  const [ours, theirs] = transportPair({ framing: "base64-lines" });
  const served = serveSession(theirs, { agent: piAgent() });
  const host = createChannel(ours);
  const api = COMMON_API;
  serveUpstream(host, functionUpstream({ api, complete: () => ({ choices: [{ message: { content: "warm" } }] }) }));
  const ended = Promise.withResolvers<unknown>();
  host.on(frame("state"), ({ reason, error }) => reason !== undefined && ended.resolve(error));
  host.on(frame("episode_error"), ({ note }) => ended.resolve(note));
  host.post(frame("session_start"), { features: ["stream", "resume"], model: { api, id: "none" }, compaction: true });
  host.post(frame("user_message"), { msg_id: "1", text: "hello" });
  const error = await ended.promise;
  await Promise.all([host.close(), served]);
  if (error !== undefined) throw new Error(`The warm-up failed: ${JSON.stringify(error)}`);
}
