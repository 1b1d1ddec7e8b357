/** Both must be absolute and normalised. Links are not followed. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Where Fairlead keeps this user's state. The XDG standard says to ignore a relative `XDG_STATE_HOME`. */
export function userStateFolder(): string {
  const { isAbsolute, join } = process.getBuiltinModule("node:path");
  const base = process.env.XDG_STATE_HOME ?? "";
  const { homedir } = process.getBuiltinModule("node:os");
  return join(isAbsolute(base) ? base : join(homedir(), ".local", "state"), "fairlead");
}

/** A pattern for this path, which matches no longer name such as `/a/project-2` or `/other/a/project`. */
export function wholePath(path: string): string {
  return `(?<![\\w.~-])${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\w-]|\\.\\w)`;
}
