import { attempt } from "./thrown.ts";

/** Both must be absolute and normalised. Links are not followed. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Node takes an empty `HOME` as it is, and paths from that would lead into the working folder, which commands can write. */
export function homeFolder(): string {
  const { homedir, userInfo } = process.getBuiltinModule("node:os");
  return process.getBuiltinModule("node:path").resolve("/", attempt(() => homedir() || userInfo().homedir) ?? "");
}

const XDG_DEFAULTS = { STATE: ".local/state", CONFIG: ".config", CACHE: ".cache" };

/** A path in one of the user's base folders. The XDG standard says to ignore a variable that is no absolute path. */
export function xdgPath(kind: keyof typeof XDG_DEFAULTS, path: string, base = process.env[`XDG_${kind}_HOME`]): string {
  const { join } = process.getBuiltinModule("node:path");
  return join(base?.startsWith("/") ? base : join(homeFolder(), XDG_DEFAULTS[kind]), path);
}

/** Where Fairlead keeps this user's state. */
export function userStateFolder(): string {
  return xdgPath("STATE", "fairlead");
}

/** A pattern for this path, which matches no longer name such as `/a/project-2` or `/other/a/project`. */
export function wholePath(path: string): string {
  return `(?<![\\w.~-])${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\w-]|\\.\\w)`;
}
