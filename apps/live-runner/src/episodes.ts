import { connect } from "node:net";
import { fileURLToPath } from "node:url";
import { type Transport, transportPair } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { type EpisodesOptions, serveEpisodes } from "@fairlead/live-session/episodes";
import { type ServeOptions, serveSession } from "@fairlead/live-session/runner";
import { spawnChild } from "@fairlead/sandbox";
import { movingFrames } from "./descriptors.ts";

/** Serves episodes on the given transport, or else to the host at `HOST:PORT`. */
export async function runEpisodes(to: Transport | string, live: ServeOptions): Promise<void> {
  // A signal ends the runner as it would have, but only once the episode's files are gone.
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stop.abort(name));
  try {
    await serve(to, live, stop.signal);
  } finally {
    if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason as NodeJS.Signals);
  }
}

async function serve(to: Transport | string, live: ServeOptions, signal: AbortSignal): Promise<void> {
  const startRunner: EpisodesOptions["startRunner"] = ({ filesDir }) => {
    if (filesDir !== undefined) return startProcess(filesDir);
    const [ours, theirs] = transportPair();
    const served = serveSession(theirs, live);
    return { transport: ours, stop: () => served };
  };
  const { hello, onError } = live;
  if (typeof to !== "string") {
    await serveEpisodes(to, { startRunner, onError, signal, hello: { ...hello, transport: "stdio" } });
    return;
  }
  const [, host, port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(to) ?? [];
  if (!host) throw new Error(`The host's address must be HOST:PORT, not "${to}"`);
  const socket = connect({ host, port: Number(port), noDelay: true });
  const end = await serveEpisodes(streamTransport(socket, { framing: "length-prefix" }), {
    startRunner,
    onError,
    signal,
    hello,
  });
  if (end.cause) throw new Error(`${end.message} (${to})`);
}

/** The host's own agent code gets a process for each episode, with this one's environment. */
function startProcess(filesDir: string): ReturnType<EpisodesOptions["startRunner"]> {
  const bin = fileURLToPath(new URL("bin.cjs", import.meta.url));
  const passEnv = Object.keys(process.env).filter((name) => name !== "WMO_LIVE_OUTBOX");
  const args = movingFrames([process.execPath, bin, "--files", filesDir]);
  const child = spawnChild("/bin/sh", args, { passEnv, stdio: ["pipe", "pipe", "inherit"] });
  const transport = streamTransport({ readable: child.stdout, writable: child.stdin }, { framing: "base64-lines" });
  return { transport, stop: () => child.stop({ graceMs: 500 }) };
}
