import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { type Channel, createChannel, type FrameError, type Transport } from "@fairlead/frame-codec";
import { MAX_TIMER_MS, messageOf } from "@fairlead/internals";
import { z } from "zod";
import { playEpisode } from "./episodes/episode.ts";
import { episodeDone, episodeFailed, episodeSchema, episodeStart } from "./episodes/frames.ts";
import * as frames from "./protocol/frames.ts";

const MAX_WAITING_EPISODES = 1024;
/**
 * The host enforces an episode's time limit. Our slightly longer one only ends an episode that the host has abandoned.
 */
const TIMEOUT_GRACE_MS = 1000;

export interface EpisodesOptions {
  /**
   * Starts a fresh live runner for one episode. `filesDir` is set if the host sent files: the runner must write them
   * there, and should be a process of its own, since nothing else keeps that code's globals from the next episode.
   */
  startRunner(episode: { filesDir: string | undefined }): { transport: Transport; stop(): Promise<unknown> };
  /** Further fields for `hello`. With `transport: "stdio"`, keepalives are sent during an episode. */
  hello?: { pi_version?: string; transport?: string };
  /** Gets frames that could not be used. */
  onError?(error: Error): void;
  /** Acts as a `shutdown` from the host. */
  signal?: AbortSignal;
}

/** Serves one-shot episodes, one after another. Resolves, with the reason, when the host has gone or said `shutdown`. */
export async function serveEpisodes(transport: Transport, options: EpisodesOptions): Promise<FrameError> {
  const host = createChannel(transport, {
    controlFrames: false,
    onError(error) {
      if (error.frameType === episodeStart.type) host.post(episodeFailed, { note: error.message });
      else options.onError?.(error);
    },
  });
  let queue = Promise.resolve();
  let waiting = 0;
  const shutDown = (): void => void host.close();
  host.on(frames.shutdown, shutDown);
  host.on(episodeStart, (start) => {
    const { episode_id } = start;
    const fail = (note: string): void => host.post(episodeFailed, { episode_id, note });
    if (waiting >= MAX_WAITING_EPISODES) return fail(`Over ${MAX_WAITING_EPISODES} episodes are waiting`);
    waiting++;
    queue = queue
      .then(() => serveOne(start, host, options))
      .catch((error: unknown) => fail(messageOf(error)))
      .finally(() => waiting--);
  });
  host.post(frames.hello, { node_version: process.version, max_concurrent: 1, ...options.hello });
  if (options.signal?.aborted) shutDown();
  options.signal?.addEventListener("abort", shutDown);
  const reason = await host.closed;
  options.signal?.removeEventListener("abort", shutDown);
  await queue;
  return reason;
}

/** The host hears of the end only once the episode's process and files are gone. */
async function serveOne(start: { episode_id: string }, host: Channel, options: EpisodesOptions): Promise<void> {
  host.signal.throwIfAborted();
  const { episode_id } = start;
  const { data: spec, error } = episodeSchema.safeParse(start);
  if (error) throw new Error(`Invalid "episode_start" frame: ${z.prettifyError(error)}`);
  const hasFiles = Object.keys(spec.files ?? {}).length > 0;
  const filesDir = hasFiles ? resolve(`ep-${episode_id.replace(/[^\w.-]/g, "_").slice(0, 200)}`) : undefined;
  const removeFiles = async (): Promise<void> => {
    if (filesDir) await rm(filesDir, { recursive: true, force: true });
  };
  const clock = new AbortController();
  const seconds = spec.episode_timeout_s;
  const onTimeUp = (): void => clock.abort(new Error(`The episode ran past its ${seconds} s`));

  await removeFiles();
  const runner = options.startRunner({ filesDir });
  const timer = seconds && setTimeout(onTimeUp, Math.min(seconds * 1000 + TIMEOUT_GRACE_MS, MAX_TIMER_MS));
  if (options.hello?.transport === "stdio") host.configure({ keepaliveMs: frames.KEEPALIVE_MS });
  const outcome = await playEpisode(spec, runner.transport, host, AbortSignal.any([host.signal, clock.signal])).finally(
    async () => {
      clearTimeout(timer);
      host.configure({ keepaliveMs: undefined });
      await runner.stop();
      await removeFiles();
    },
  );
  host.post(episodeDone, { episode_id, ...outcome });
}
