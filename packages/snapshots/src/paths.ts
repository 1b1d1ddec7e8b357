// Inside this package, a path is a byte string, relative to the workspace, which is "".
export { forSystem, fromText, toText } from "@fairlead/internals/byte-paths";

export function below(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The path itself, then each folder above it, short of the workspace. */
export function lineage(path: string): string[] {
  const paths: string[] = [];
  for (let at = path; at !== ""; at = parentOf(at)) paths.push(at);
  return paths;
}

export function isCovered(path: string, tops: ReadonlySet<string>): boolean {
  return tops.size > 0 && lineage(path).some((at) => tops.has(at));
}

export function isGit(name: string): boolean {
  return (process.platform === "darwin" ? name.toLowerCase() : name) === ".git";
}

/** Puts a folder just before what is in it. */
export function comparePaths(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  const rank = (path: string): number => (at === path.length ? -2 : path[at] === "/" ? -1 : path.charCodeAt(at));
  return rank(a) - rank(b);
}
