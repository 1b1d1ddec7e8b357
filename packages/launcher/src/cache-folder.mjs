import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** @returns {string} this user's folder for what Fairlead can fetch or compile again */
export function cacheFolder() {
  const base = process.env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(base) ? base : join(home(), ".cache"), "fairlead", `${process.platform}-${process.arch}`);
}

/** @returns {string} never a path from the working folder, where commands could write what the host then runs */
function home() {
  try {
    return resolve("/", homedir());
  } catch {
    // A container's user may have neither HOME nor an account.
    return "/";
  }
}
