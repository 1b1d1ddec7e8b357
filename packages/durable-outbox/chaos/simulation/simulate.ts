import { deepStrictEqual as same, ok } from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { numbers, records } from "../../src/contract/support.ts";
import { BackedStore, resolveLimits } from "../../src/core/backed-store.ts";
import type { Link } from "../../src/index.ts";
import { Ledger } from "../../src/link/ledger.ts";
import { ResumableLink } from "../../src/link/link.ts";
import { resolveSettings } from "../../src/link/settings.ts";
import { memoryBackend } from "../../src/memory.ts";
import { World } from "./world.ts";

export interface Schedule {
  seed: number;
  /** One more crash, besides the random ones. */
  crash?: { step: number; side: 0 | 1 };
  /** Switches off the link's check for repeated numbers, or the receiver's check of its own cursor. */
  withoutDeduplication?: "link" | "receiver";
}

const MESSAGES = 12;
const FAULTY_STEPS = 300;
const MAX_STEPS = 5000;

/**
 * A client sends numbers and a server echoes them. Each stores what it receives, as the README tells a receiver to.
 * Throws unless both end up with every number once and in order, with nothing left to trim and no timer running.
 */
export async function simulate(schedule: Schedule): Promise<{ steps: number; faults: World["faults"] }> {
  const { isDuplicate } = Ledger.prototype;
  if (schedule.withoutDeduplication === "link") Ledger.prototype.isDuplicate = () => false;
  try {
    return await run(schedule);
  } finally {
    Ledger.prototype.isDuplicate = isDuplicate;
  }
}

async function run(schedule: Schedule): Promise<{ steps: number; faults: World["faults"] }> {
  const world = new World(schedule.seed);
  let connection: ReturnType<World["connect"]> | undefined;
  const reconnect = (): void => {
    connection?.cut();
    const [client, server] = peers;
    if (!client.link || !server.link) return;
    connection = world.connect([client.life.signal, server.life.signal]);
    client.link.attach(connection.ends[0]);
    server.link.attach(connection.ends[1]);
  };
  const peers = [
    new Peer(world, "client", schedule, reconnect),
    new Peer(world, "server", schedule, reconnect),
  ] as const;

  let steps = 0;
  for (; ; steps++) {
    await settle();
    for (const { problem } of peers) if (problem) throw problem;
    ok(steps < MAX_STEPS, "The link never came to rest");
    world.isFaulty = steps < FAULTY_STEPS;
    if (steps === schedule.crash?.step) peers[schedule.crash.side].restart();
    else if (world.strikes("crashes", 0.015)) peers[world.random() < 0.5 ? 0 : 1].restart();
    else if (world.strikes("cuts", 0.015)) {
      connection?.cut();
      world.after(world.random() * 30, reconnect);
    } else if (!world.step()) break;
  }

  for (const peer of peers) {
    const store = new BackedStore(peer.disk, resolveLimits({}));
    same(await records(store, "effects"), numbers(MESSAGES), `The ${peer.role}'s effects are not exactly once`);
    same(await records(store, "link"), [], `The ${peer.role} kept acknowledged frames`);
  }
  return { steps, faults: world.faults };
}

/** A process whose commits take time. A crash loses those that have not landed, and all that is in memory. */
class Peer {
  readonly disk = memoryBackend();
  readonly role: "client" | "server";
  life = new AbortController();
  link: Link | undefined;
  problem: unknown;
  readonly #world: World;
  readonly #schedule: Schedule;
  readonly #onReady: () => void;

  constructor(world: World, role: Peer["role"], schedule: Schedule, onReady: () => void) {
    this.#world = world;
    this.role = role;
    this.#schedule = schedule;
    this.#onReady = onReady;
    this.restart();
  }

  restart(): void {
    this.life.abort("crash");
    this.life = new AbortController();
    this.link = undefined;
    this.#boot(this.life.signal).catch((error: unknown) => (this.problem = error));
  }

  async #boot(life: AbortSignal): Promise<void> {
    const world = this.#world;
    const clock = (delayMs: number, action: () => void): (() => void) => world.after(delayMs, action, life);
    const schedule = (commit: () => void): void => void clock(world.random() * 4, commit);
    const store = new BackedStore({ ...this.disk, schedule }, resolveLimits({}));
    const effects = await store.openLog("effects");
    const options = { store, name: "link", windowFrames: 1 + Math.floor(world.random() * 8), probeIntervalMs: 50 };
    const link = new ResumableLink(await Ledger.open(store, "link"), resolveSettings(options, clock));

    const fail = (error: unknown): void => void (this.problem ??= error);
    let expected = link.received + 1;
    link.start({
      onFrame: (frame) => {
        same(frame, expected++, "A frame was delivered twice or out of order");
        if (link.received > Number(effects.cursor ?? 0) || this.#schedule.withoutDeduplication === "receiver") {
          link.acknowledgeAfter(effects.appendAll([frame], { cursor: link.received }));
        }
        if (this.role === "server") link.send(frame).catch(fail);
      },
      onError: fail,
      onClose: (cause) => fail(cause ?? new Error("The link closed")),
    });
    const sendNext = (): void => {
      if (link.sent < MESSAGES) link.send(link.sent + 1).then(() => clock(world.random() * 3, sendNext), fail);
    };
    if (this.role === "client") sendNext();
    this.link = link;
    this.#onReady();
  }
}
