// Sessions whose runners would be started alike share a process. It lives for as long as one of them uses it.
import { once } from "node:events";
import { accessSync, constants } from "node:fs";
import { createServer, Socket } from "node:net";
import { join } from "node:path";
import { type Channel, createChannel, type Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { abortable, messageOf } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { alive, dial, STALL_MS } from "../protocol/sharing.ts";
import type { RunnerInstance } from "./runner.ts";

export const HOST_SOCKET = "host.sock";
/**
 * Whoever reaches that socket can pose as a runner. A workspace may hold the temporary folder, but every sandbox has a
 * `/dev` of its own. Other systems have no isolation, and need only a short path.
 */
export const SOCKETS_FOLDER = process.platform === "linux" ? "/dev/shm" : "/tmp";
/** Some systems refuse a connection once 128 wait to be accepted. */
const MAX_DIALS = 64;

export interface Sharing {
  /** Aborted once no session wants the process. */
  signal: AbortSignal;
  /** To be called before the process starts, with the folder in which it looks for `HOST_SOCKET`. */
  listen(folder: string): Promise<void>;
  /** If so, what it has printed may be about another session. */
  hasHadCompany(): boolean;
}
type Start = (sharing: Sharing) => Promise<RunnerInstance>;

/** Those that can still be joined. */
const runners = new Set<SharedRunner>();

export function canShare(): boolean {
  try {
    accessSync(SOCKETS_FOLDER, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** A place in a process of this `kind` that serves at most `room` sessions. */
export function joinShared(kind: string, room: number, signal: AbortSignal, start: Start): Promise<RunnerInstance> {
  return (withRoom(kind, room) ?? new SharedRunner(kind, room, start)).join(signal);
}

/** Starts such a process, unless one has room. Disposing of it ends it, if no session has come. */
export function prepareShared(kind: string, room: number, start: Start): AsyncDisposable | undefined {
  return withRoom(kind, room) ? undefined : new SharedRunner(kind, room, start);
}

function withRoom(kind: string, room: number): SharedRunner | undefined {
  return [...runners].find((one) => one.kind === kind && one.room === room && one.sessions < room);
}

class SharedRunner {
  readonly kind: string;
  readonly room: number;
  /** One that leaves is counted until the process has answered since, so none is taken off once that is lost. */
  sessions = 0;
  #leavers = 0;
  readonly #wanted = new AbortController();
  /** The host listens and the runner dials, so that a runner cannot point the host at another socket. */
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  /** Every connection is a fresh one, so it goes to whoever has waited longest. */
  readonly #waiters: PromiseWithResolvers<Socket>[] = [];
  readonly #started: Promise<{ instance: RunnerInstance; control: Channel }>;
  #control: Channel | undefined;
  #ending: Promise<string | undefined> | undefined;
  #hasConnected = false;
  #hasHadCompany = false;
  #isWatched = false;

  constructor(kind: string, room: number, start: Start) {
    this.kind = kind;
    this.room = room;
    runners.add(this);
    const sharing: Sharing = {
      signal: this.#wanted.signal,
      listen: (folder) => this.#listen(folder),
      hasHadCompany: () => this.#hasHadCompany,
    };
    this.#started = start(sharing).then((instance) => {
      const control = (this.#control = createChannel(instance.transport, { drainTimeoutMs: 500 }));
      control.signal.addEventListener("abort", () => void this.#end());
      return { instance, control };
    });
    this.#started.catch(() => this.#closeDoors());
  }

  async join(signal: AbortSignal): Promise<RunnerInstance> {
    this.#hasHadCompany ||= this.sessions > 0;
    this.sessions++;
    const { instance, control } = await abortable(this.#started, signal).catch((error: unknown) => {
      void this.#leave(signal);
      throw error;
    });
    this.#watch();
    const coming = Promise.withResolvers<Socket>();
    if (this.#ending) coming.resolve(deadSocket());
    else if (this.#waiters.push(coming) <= MAX_DIALS) control.post(dial, {});
    return {
      transport: transportToCome(coming),
      pid: instance.pid,
      sharers: () => this.sessions,
      stop: () => this.#leave(signal),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.sessions === 0) await this.#end();
  }

  async #leave({ reason }: AbortSignal): Promise<string | undefined> {
    const isDismissed = reason instanceof SessionError;
    // It has failed one session, so it is given no more.
    if (!isDismissed) runners.delete(this);
    if (this.#ending || ++this.#leavers === this.sessions) return this.#end();
    const report = this.#countDown().catch(() => this.#end());
    // Only a session that has lost its runner waits to hear why, and only if `#watch` limits that wait.
    return isDismissed || !this.#hasConnected ? undefined : report;
  }

  /** A session's connection closes before the process is seen to have ended, so the process is asked. */
  async #countDown(): Promise<string | undefined> {
    await (await this.#started).control.request(alive, {});
    if (this.#ending) return this.#ending;
    this.#leavers--;
    this.sessions--;
    this.#watch();
    return undefined;
  }

  /** A session that is alone holds no one up, and has its own `runnerSilenceMs`. So has a runner that is still loading. */
  #watch(): void {
    const isWatched = this.#hasConnected && this.sessions > 1;
    if (isWatched !== this.#isWatched) this.#control?.configure({ deadAfterMs: isWatched ? STALL_MS : undefined });
    this.#isWatched = isWatched;
  }

  async #listen(folder: string): Promise<void> {
    // In a cluster's worker, the primary would otherwise listen.
    await once(this.#server.listen({ path: join(folder, HOST_SOCKET), exclusive: true }), "listening");
    this.#server.on("error", () => void this.#end());
  }

  #accept(socket: Socket): void {
    const waiter = this.#waiters.shift();
    if (!waiter) return void socket.destroy();
    if (this.#waiters.length >= MAX_DIALS) this.#control?.post(dial, {});
    this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
    this.#hasConnected = true;
    this.#watch();
    waiter.resolve(socket);
    // The session may have left meanwhile.
    void waiter.promise.then((taken) => taken === socket || socket.destroy());
  }

  #end(): Promise<string | undefined> {
    runners.delete(this);
    this.#wanted.abort();
    return (this.#ending ??= this.#started
      .then(async ({ instance, control }) => {
        this.#closeDoors();
        await control.close();
        const report = await instance.stop();
        for (const socket of this.#sockets) socket.destroy();
        const isStalled = (await control.closed).code === "peer_dead";
        return isStalled ? `The shared runner answered nothing for ${STALL_MS} ms, and was stopped` : report;
      })
      .catch(messageOf));
  }

  #closeDoors(): void {
    runners.delete(this);
    this.#server.close();
    for (const waiter of this.#waiters.splice(0)) waiter.resolve(deadSocket());
  }
}

function deadSocket(): Socket {
  return new Socket().destroy();
}

/** The session has its runner, and can stop it, before that has connected. The runner is the first to speak. */
function transportToCome({ promise, resolve }: PromiseWithResolvers<Socket>): Transport {
  let transport: Transport | undefined;
  const ready = promise.then((socket) => (transport = streamTransport(socket)));
  const end = (): Promise<Transport> => (resolve(deadSocket()), ready);
  return {
    start: (receiver) => void ready.then((given) => given.start(receiver)),
    send: (frame) => transport?.send(frame) ?? Promise.resolve(),
    close: () => end().then((given) => given.close()),
    destroy: () => void end().then((given) => given.destroy()),
  };
}
