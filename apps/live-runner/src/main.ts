import { createReadStream, createWriteStream, fstatSync } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";
import { PI_AI_VERSION } from "@earendil-works/pi-ai/utils/version";
import type { Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { piAgent } from "@fairlead/live-session/pi";
import { listenForHost, type ServeOptions, serveSession, serveSessions } from "@fairlead/live-session/runner";
import { AGENT_MODULES } from "./agent-modules.ts";
import type { FrameDescriptors } from "./descriptors.ts";
import type { Flags } from "./flags.ts";

export { warmUp } from "./warm-up.ts";

/** Resolves when the session is over and its last frame is written. */
export async function main(
  { listen, lingerMs, shared, files, episodes, connect }: Flags,
  frames: FrameDescriptors,
  importModule: (url: string) => Promise<unknown>,
): Promise<void> {
  // A host that has stopped reading our diagnostics has not ended the session.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const modules = Object.entries(AGENT_MODULES).map(
    ([specifier, name]) => [specifier, new URL(`modules/${name}.mjs`, import.meta.url).href] as const,
  );
  const options: ServeOptions = {
    agent: piAgent({ filesDir: files, fallbackModules: Object.fromEntries(modules), importModule }),
    defaultModel: process.env.PI_AGENT_MODEL || undefined,
    hello: { pi_version: PI_AI_VERSION },
    onError: (error) => console.error(`fairlead-live-runner: ${error.message}`),
  };
  if (episodes) return (await import("./episodes.ts")).runEpisodes(connect ?? frameTransport(frames), options);
  if (listen !== undefined) return listenForHost({ ...options, path: listen, lingerMs });
  if (shared !== undefined) return serveSessions(frameTransport(frames), { ...options, path: shared });

  const dir = process.env.WMO_LIVE_OUTBOX;
  if (!dir) return serveSession(frameTransport(frames), options);
  const { openOutboxTransport } = await import("@fairlead/durable-outbox/directory");
  const outbox = await openOutboxTransport({ path: dir, transport: frameTransport(frames, { survivesReader: true }) });
  return serveSession(outbox, { ...options, firstRequestId: outbox.lastRequestId + 1 });
}

/** With an outbox the host can read the disk instead, so the loss of its stream ends nothing. */
function frameTransport({ input, output }: FrameDescriptors, { survivesReader = false } = {}): Transport {
  const isPipe = (fd: number): boolean => fstatSync(fd).isFIFO() || fstatSync(fd).isSocket();
  const readable = isPipe(input) ? new Socket({ fd: input, writable: false }) : createReadStream("", { fd: input });
  const writable = isPipe(output) ? new Socket({ fd: output, readable: false }) : createWriteStream("", { fd: output });
  if (!survivesReader) return streamTransport({ readable, writable }, { framing: "base64-lines" });
  writable.on("error", () => {});
  const forgiving = new Writable({
    write: (chunk: Buffer, _encoding, done) => void writable.write(chunk, () => done()),
  });
  return streamTransport({ readable, writable: forgiving }, { framing: "base64-lines" });
}
