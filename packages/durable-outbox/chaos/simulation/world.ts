import type { Transport, TransportReceiver } from "@fairlead/frame-codec";

interface Task {
  dueAt: number;
  /** The task is dropped once this has been aborted: its process has died. */
  life: AbortSignal | undefined;
  run(): void;
}

/** Virtual time, seeded chance and a bad network. */
export class World {
  isFaulty = true;
  readonly faults = { lost: 0, duplicated: 0, delayed: 0, cuts: 0, crashes: 0 };
  readonly #faultRate: number;
  #state: number;
  #now = 0;
  #tasks: Task[] = [];

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
    this.#faultRate = this.random() * 0.25;
  }

  random(): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x45d9f3b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Whether a fault happens now. */
  strikes(fault: keyof World["faults"], rate = this.#faultRate): boolean {
    const happens = this.isFaulty && this.random() < rate;
    if (happens) this.faults[fault]++;
    return happens;
  }

  after(delayMs: number, run: () => void, life?: AbortSignal): () => void {
    const task = { dueAt: this.#now + delayMs, life, run };
    const later = this.#tasks.findIndex(({ dueAt }) => dueAt > task.dueAt);
    this.#tasks.splice(later < 0 ? this.#tasks.length : later, 0, task);
    return () => {
      this.#tasks = this.#tasks.filter((each) => each !== task);
    };
  }

  /** Runs the next task. False if there is none. */
  step(): boolean {
    const task = this.#tasks.shift();
    if (!task) return false;
    this.#now = task.dueAt;
    if (!task.life?.aborted) task.run();
    return true;
  }

  /** A connection that loses, repeats and reorders. Its two ends learn of a cut at different times. */
  connect(lives: [AbortSignal, AbortSignal]): { ends: [Transport, Transport]; cut(): void } {
    const receivers: (TransportReceiver | undefined)[] = [];
    let isCut = false;
    const hangUp = (side: number): void => {
      const receiver = receivers[side];
      receivers[side] = undefined;
      receiver?.onClose();
    };
    const cut = (): void => {
      if (isCut) return;
      isCut = true;
      for (const side of [0, 1]) this.after(this.random() * 20, () => hangUp(side), lives[side]);
    };
    const carry = (text: string, to: number): void => {
      const delayMs = this.strikes("delayed") ? this.random() * 60 : 1;
      this.after(delayMs, () => receivers[to]?.onFrame(JSON.parse(text)), lives[to]);
    };
    const end = (side: number): Transport => ({
      start(receiver) {
        receivers[side] = receiver;
      },
      send: async (frame) => {
        if (isCut || lives[side]?.aborted || this.strikes("lost")) return;
        carry(JSON.stringify(frame), 1 - side);
        if (this.strikes("duplicated")) carry(JSON.stringify(frame), 1 - side);
      },
      close: async () => cut(),
      destroy: cut,
    });
    return { ends: [end(0), end(1)], cut };
  }
}
