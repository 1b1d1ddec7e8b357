import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** @returns {string} this user's folder for what Fairlead can fetch or compile again */
export function cacheFolder() {
  const base = process.env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(base) ? base : join(homedir(), ".cache"), "fairlead", `${process.platform}-${process.arch}`);
}
