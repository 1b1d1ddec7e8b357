import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { followLinks, linkTarget } from "@fairlead/internals/host-files";
import { SandboxError } from "../errors.ts";
import { type Bind, locate } from "../mounts.ts";
import { canonical, isFolder } from "../paths.ts";
import type { Sandbox } from "../sandbox.ts";

export interface Resolved {
  /** The host's folder to start from, which no child can replace. */
  root: string;
  /** The host's path of the file. It lies under `root`, with no link on the way. */
  real: string;
  isScratch: boolean;
  /** Its path in the workspace, if it is there. */
  name: string | undefined;
}

/** Finds the host's file for a path as the sandbox's commands would take it. */
export class SandboxView {
  /** Wait for it before you read what `resolve` gives. */
  readonly ready: Promise<unknown> | undefined;
  /** As commands see it, and on the host. */
  readonly #workspace: string;
  readonly #onHost: string;
  readonly #original: string | undefined;
  readonly #binds: readonly Bind[];
  readonly #hidden: readonly string[];
  readonly #isIsolated: boolean;

  constructor(sandbox: Sandbox, workspace: string) {
    this.#workspace = sandbox.workspaceInside ?? workspace;
    this.#onHost = workspace;
    this.ready = sandbox.binds.find(({ ready }) => ready !== undefined)?.ready;
    this.#original = sandbox.original;
    this.#binds = sandbox.binds;
    this.#hidden = sandbox.hidden;
    this.#isIsolated = sandbox.isolated;
  }

  resolve(path: string, isChange: boolean): Resolved {
    const { bind, source, isHidden } = this.#locate(path);
    if (isHidden) throw new SandboxError("outside_workspace", `${path} is hidden from tools`);
    if (isChange && !bind.writable) {
      const message = `${path} leads outside the workspace, to a place that is read-only in this sandbox`;
      throw new SandboxError("outside_workspace", message);
    }
    const isWholeGrant = source === bind.source;
    if (path.endsWith("/") || (isWholeGrant && isFolder(source))) throw folderError(path);
    const name = isWithin(source, this.#onHost) ? relative(this.#onHost, source) : undefined;
    const root = isWholeGrant ? dirname(source) : bind.source;
    return { root, real: source, isScratch: bind.scratch !== undefined, name };
  }

  /**
   * `path` itself, unless it is missing and exactly one file's name looks the same. Models cannot see the narrow space in
   * a screenshot's name, or the form of an accent, and so cannot type them.
   */
  nearest(path: string): { path: string; note?: string } {
    const { bind, source, isHidden } = this.#locate(path);
    if (isHidden || existsSync(source)) return { path };
    let near = bind.target;
    for (const name of relative(bind.source, source).split("/")) {
      const folder = attempt(() => this.#locate(near));
      const names = (folder && !folder.isHidden && attempt(() => readdirSync(folder.source))) || [];
      const [match, rival] = names.includes(name) ? [name] : names.filter((other) => look(other) === look(name));
      if (match === undefined || rival !== undefined) return { path };
      near = join(near, match);
    }
    const found = isWithin(near, this.#workspace) ? relative(this.#workspace, near) : near;
    const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return { path: near, note: `The exact name is ${JSON.stringify(found).replace(/[^ -~]/g, escape)}` };
  }

  #locate(path: string): NonNullable<ReturnType<typeof locate>> {
    const home = this.#binds.find(({ scratch }) => scratch === "home")?.target;
    const isInHome = /^~(\/|$)/.test(path);
    const typed = resolve(this.#workspace, isInHome ? `${home}${path.slice(1)}` : path);
    const original = isWithin(typed, this.#workspace) ? undefined : this.#original;
    const named = original && isWithin(typed, original) ? this.#workspace + typed.slice(original.length) : typed;
    const real = canonical(named);
    // The user may know the workspace by a link that commands do not see.
    const known = isWithin(real, this.#onHost) ? this.#workspace + real.slice(this.#onHost.length) : undefined;
    const inside = this.#isIsolated ? (known ?? this.#follow(named)) : real;
    const place = isInHome && home === undefined ? undefined : locate(inside, this.#binds, this.#hidden);
    if (place) return place;
    throw new SandboxError(
      "outside_workspace",
      `${path} leads outside the workspace. Use a path within ${this.#workspace}`,
    );
  }

  /** Resolves links as they lead inside the sandbox, where /tmp and the home are other folders. */
  #follow(path: string): string {
    const end = followLinks(path, (next) => {
      const isOnWayToMount = this.#binds.some(({ target }) => isWithin(target, next));
      const place = isOnWayToMount ? undefined : locate(next, this.#binds, this.#hidden);
      return place && !place.isHidden ? linkTarget(place.source) : undefined;
    });
    if (end === undefined) throw new SandboxError("invalid_path", `${path} is a loop of symbolic links`);
    return end;
  }
}

export function folderError(path: string): SandboxError {
  return new SandboxError("invalid_path", `${path} is a folder. Name a file, or list the folder with bash`);
}

/** A name with its spaces, quotes, dashes and accents normalised, so that names which look alike compare equal. */
function look(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s/g, " ")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\p{Pd}/gu, "-");
}
