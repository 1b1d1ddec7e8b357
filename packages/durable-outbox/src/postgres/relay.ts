// Carries `publish` between processes, on the two channels that stores listen to anyway. Subscribers say which topics
// they want, and publishers send nothing for any other. Its payloads start with a control character, as no log's name does.
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "@fairlead/internals";
import { z } from "zod";
import type { Subscribers } from "../core/backend.ts";
import type { Database } from "./database.ts";

const MARK = "\u0001";
/** A notification takes up to 8,000 bytes. */
const PIECE_CHARS = 7900;
/** What comes during the pause after one batch goes out in the next. */
const PAUSE_MS = 20;
/** A topic's share of one batch. What is published beyond it is dropped. */
const MAX_TOPIC_CHARS = 256 * 1024;
/** Subscribers repeat their wish three times as often. */
const WANTED_MS = 15_000;

const packetSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("wanted"), topics: z.array(z.string()) }),
  z.object({ type: z.literal("roll_call") }),
  z.object({ type: z.literal("messages"), topics: z.array(z.tuple([z.string(), z.array(z.string())])) }),
]);
type Packet = z.infer<typeof packetSchema>;

export class Relay {
  subscribers: Subscribers | undefined;
  readonly #db: Database;
  readonly #channels: { writers: string; records: string };
  /** Until when, with the earliest first. */
  readonly #wanted = new Map<string, number>();
  readonly #partial = { writers: "", records: "" };
  readonly #batch = new Map<string, { texts: string[]; chars: number; sent: PromiseWithResolvers<void> }>();
  /** Settles once all that has been published on the topic is sent. */
  readonly #unsent = new Map<string, Promise<void>>();
  #hurry = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(db: Database, channels: { writers: string; records: string }) {
    this.#db = db;
    this.#channels = channels;
  }

  isWanted(topic: string): boolean {
    return (this.#wanted.get(topic) ?? 0) > performance.now();
  }

  publish(topic: string, text: string): void {
    const queue = this.#batch.get(topic) ?? { texts: [], chars: 0, sent: Promise.withResolvers() };
    if (queue.chars + text.length > MAX_TOPIC_CHARS) return;
    queue.chars += text.length;
    queue.texts.push(text);
    this.#batch.set(topic, queue);
    this.#unsent.set(topic, queue.sent.promise);
    this.#sending ??= this.#send();
  }

  /** Sends at once what waits for these topics. Undefined if nothing does. */
  flush(topics: string[]): Promise<unknown> | undefined {
    const unsent = topics.flatMap((topic) => this.#unsent.get(topic) ?? []);
    if (unsent.length === 0) return undefined;
    this.#hurry.abort();
    return Promise.all(unsent);
  }

  want(topics = this.subscribers?.topics() ?? []): void {
    if (topics.length > 0) void this.#notify("writers", { type: "wanted", topics });
  }

  /** For a publisher that has just begun to listen, and so has missed what is wanted. */
  callRoll(): void {
    void this.#notify("records", { type: "roll_call" });
  }

  /** False if the payload is not the relay's. The pieces of a packet arrive together and in order. */
  hear(channel: "writers" | "records", payload: string): boolean {
    if (!payload.startsWith(MARK)) return false;
    const [, index, count, piece = ""] = /^.(\d+)\/(\d+) (.*)$/s.exec(payload) ?? [];
    const text = (index === "1" ? "" : this.#partial[channel]) + piece;
    this.#partial[channel] = index === count ? "" : text;
    const packet = index === count ? attempt(() => packetSchema.parse(JSON.parse(text))) : undefined;
    if (packet?.type === "roll_call") this.want();
    else if (packet?.type === "wanted") this.#note(packet.topics);
    else
      for (const [topic, texts] of packet?.topics ?? []) for (const one of texts) this.subscribers?.deliver(topic, one);
    return true;
  }

  async close(): Promise<void> {
    this.#hurry.abort();
    await Promise.all(this.#unsent.values());
    this.#hurry.abort();
    await this.#sending;
  }

  #note(topics: string[]): void {
    const now = performance.now();
    for (const topic of topics) this.#wanted.delete(topic);
    for (const topic of topics) this.#wanted.set(topic, now + WANTED_MS);
    for (const [topic, until] of this.#wanted) {
      if (until > now) break;
      this.#wanted.delete(topic);
    }
  }

  async #send(): Promise<void> {
    // Lets the rest of this tick's messages be added.
    await Promise.resolve();
    while (this.#batch.size > 0) {
      const batch = [...this.#batch];
      this.#batch.clear();
      this.#hurry = new AbortController();
      await this.#notify("records", { type: "messages", topics: batch.map(([topic, { texts }]) => [topic, texts]) });
      for (const [topic, { sent }] of batch) {
        if (this.#unsent.get(topic) === sent.promise) this.#unsent.delete(topic);
        sent.resolve();
      }
      await sleep(PAUSE_MS, undefined, { signal: this.#hurry.signal }).catch(() => {});
    }
    this.#sending = undefined;
  }

  /** Never rejects. Postgres drops a payload that one statement repeats, which the pieces' numbers prevent. */
  async #notify(channel: "writers" | "records", packet: Packet): Promise<void> {
    // In ASCII, a character is a byte, and no cut can split one.
    const ascii = JSON.stringify(packet).replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    const length = Math.ceil(ascii.length / PIECE_CHARS);
    const pieces = Array.from(
      { length },
      (_, index) => `${MARK}${index + 1}/${length} ${ascii.slice(index * PIECE_CHARS, (index + 1) * PIECE_CHARS)}`,
    );
    await this.#db.notify(this.#channels[channel], pieces);
  }
}
