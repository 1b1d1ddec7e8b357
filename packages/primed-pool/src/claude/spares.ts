export interface Spare {
  readonly hasFailed: boolean;
  readonly ended: Promise<unknown>;
  terminate(): Promise<void>;
}

/** One primed session's claim on the budget. */
export interface SpareOwner<Fork extends Spare> {
  /** A spare if there is one, or else a new fork. */
  take(): Fork;
  /** Starts a spare for the next decision, if the budget has room or a less busy key can give one up. */
  replenish(): void;
  /** Stops this owner's spares, and starts no more. */
  close(): Promise<void>;
}

interface Usage {
  /** When it was last used and when before that, counted in takes across the pool. */
  last: number;
  previous: number;
  isClosed: boolean;
}

/** Forks started ahead of need, within one budget for the whole pool. One that is being stopped still counts. */
export class Spares<Fork extends Spare> {
  readonly #budget: number;
  readonly #idle = new Map<Fork, Usage>();
  #stopping = 0;
  #clock = 0;

  constructor(budget: number) {
    this.#budget = budget;
  }

  get count(): number {
    return this.#idle.size + this.#stopping;
  }

  owner(fork: () => Fork): SpareOwner<Fork> {
    const usage: Usage = { last: 0, previous: 0, isClosed: false };
    const own = (): Fork[] => [...this.#idle].flatMap(([spare, holder]) => (holder === usage ? [spare] : []));
    const fill = (): void => {
      if (usage.isClosed || this.count >= this.#budget) return;
      try {
        const spare = fork();
        this.#idle.set(spare, usage);
        void spare.ended.then(() => this.#idle.delete(spare));
      } catch {
        // The next decision starts its own fork, and reports the error if that fails too.
      }
    };
    return {
      take: () => {
        usage.previous = usage.last;
        usage.last = ++this.#clock;
        const spare = own().find(({ hasFailed }) => !hasFailed);
        if (spare) this.#idle.delete(spare);
        return spare ?? fork();
      },
      replenish: () => {
        if (usage.isClosed || this.count < this.#budget) return fill();
        const victim = this.#victim(usage, own().length);
        if (victim) void this.#stop(victim).then(fill);
      },
      close: async () => {
        usage.isClosed = true;
        await Promise.all(own().map((spare) => this.#stop(spare)));
      },
    };
  }

  /**
   * A key gives up a spare if it was unused during the claimant's last two decisions, or holds two more spares. Plain
   * least-recently-used would, with many keys in rotation, stop every spare before its turn came.
   */
  #victim(claimant: Usage, claimantHolds: number): Fork | undefined {
    const holders = [...this.#idle.values()];
    for (const [spare, holder] of this.#idle) {
      const holds = holders.filter((other) => other === holder).length;
      if (holder.last < claimant.previous || holds >= claimantHolds + 2) return spare;
    }
    return undefined;
  }

  async #stop(spare: Fork): Promise<void> {
    this.#idle.delete(spare);
    this.#stopping++;
    await spare.terminate();
    this.#stopping--;
  }
}
