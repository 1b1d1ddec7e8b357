import { join, relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import type { StandIn } from "@fairlead/sandbox";

/** Gives the path that stands for `path` in a copy of `root`. A path outside `root` stays as it is. */
export function relocator({ root, copy }: { root: string; copy: string }): (path: string) => string {
  return (path) => {
    const real = realPath(resolve(path));
    return isWithin(real, root) ? join(copy, relative(root, real)) : path;
  };
}

/** A copy appears where commands saw the folder that it was made from, which may itself be a copy. */
export function standInFor({ root, copy }: { root: string; copy: string }, outer: StandIn | undefined): StandIn {
  return { copy, original: outer ? relocator({ root: outer.copy, copy: outer.original })(root) : root };
}
