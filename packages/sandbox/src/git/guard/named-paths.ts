import { dirname } from "node:path";
import { isWithin } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import type { GitProject } from "../project.ts";
import type { NamedFiles } from "./named-files.ts";

/** Keeps a project's named files up to date, as the user changes settings and commands move folders. Paths are byte strings. */
export class NamedPaths {
  /** Set while the user's settings are read again. */
  learning: Promise<void> | undefined;
  readonly #project: GitProject;
  #paths: string[] = [];
  #inCheckouts: string[] = [];

  constructor(project: GitProject) {
    this.#project = project;
    this.#add(project.named);
  }

  refresh(): void {
    const learning = this.#project.newlyNamed()?.then((named) => {
      this.#add(named);
      if (this.learning === learning) this.learning = undefined;
    });
    this.learning = learning ?? this.learning;
  }

  has(path: string): boolean {
    return this.#paths.some((named) => isWithin(path, named)) || this.checkoutOf(path) !== undefined;
  }

  /** The other checkout, perhaps a new one, in which `path` is named as it is in the project's own. */
  checkoutOf(path: string): string | undefined {
    for (const relative of this.#inCheckouts) {
      const at = path.lastIndexOf(relative);
      if (at <= 0 || !isWithin(path.slice(at), relative)) continue;
      if (this.#project.sharesSettings(toText(path.slice(0, at)))) return path.slice(0, at);
    }
    return undefined;
  }

  isOnTheWay(path: string): boolean {
    return this.#paths.some((named) => isWithin(named, path));
  }

  move(from: string, to: string): void {
    const moved = this.#paths.filter((named) => isWithin(dirname(named), from));
    this.#paths = [...new Set([...this.#paths, ...moved.map((named) => to + named.slice(from.length))])];
  }

  #add({ paths, inCheckouts }: NamedFiles): void {
    this.#paths = [...new Set([...this.#paths, ...paths.map(fromText)])];
    this.#inCheckouts = [...new Set([...this.#inCheckouts, ...inCheckouts.map(fromText)])];
  }
}
