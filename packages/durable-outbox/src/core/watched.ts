/** Members grouped by log name. A watch runs for as long as there is any member. */
export class Watched<Member> {
  readonly #byName = new Map<string, Set<Member>>();
  readonly #startWatch: () => (() => void) | undefined;
  #stopWatch: (() => void) | undefined;

  constructor(startWatch: () => (() => void) | undefined) {
    this.#startWatch = startWatch;
  }

  add(name: string, member: Member): void {
    if (this.#byName.size === 0) this.#stopWatch = this.#startWatch();
    this.#byName.set(name, (this.#byName.get(name) ?? new Set<Member>()).add(member));
  }

  delete(name: string, member: Member): void {
    const members = this.#byName.get(name);
    if (!members?.delete(member)) return;
    if (members.size === 0) this.#byName.delete(name);
    if (this.#byName.size === 0) this.#stopWatch?.();
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  names(): string[] {
    return [...this.#byName.keys()];
  }

  /** The members for one log, or for all. */
  of(name?: string): Member[] {
    if (name !== undefined) return [...(this.#byName.get(name) ?? [])];
    return [...this.#byName.values()].flatMap((members) => [...members]);
  }

  clear(): void {
    if (this.#byName.size > 0) this.#stopWatch?.();
    this.#byName.clear();
  }
}
