import { linkSync, mkdirSync, readFileSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A lock's owner keeps touching it. Its pid alone proves nothing: after a reboot, another process may have that pid.
 */
const TOUCH_MS = 2000;
const ABANDONED_MS = 60_000;

/**
 * @param {string} stampPath
 * @param {string} fingerprint
 * @returns {boolean}
 */
export function isDone(stampPath, fingerprint) {
  return readOrEmpty(stampPath) === fingerprint;
}

/**
 * Runs a step unless it has already finished for this fingerprint. Of several processes, one runs it and the rest wait.
 * @param {string} stampPath
 * @param {string} fingerprint
 * @param {() => Promise<void>} step
 * @returns {Promise<void>}
 */
export async function once(stampPath, fingerprint, step) {
  if (isDone(stampPath, fingerprint)) return;
  const lockPath = `${stampPath}.lock`;
  mkdirSync(dirname(stampPath), { recursive: true });
  while (!tryLock(lockPath)) await sleep(200);
  const touching = setInterval(() => utimes(lockPath, new Date(), new Date(), () => {}), TOUCH_MS);
  try {
    if (isDone(stampPath, fingerprint)) return;
    rmSync(stampPath, { force: true });
    await step();
    writeFileSync(stampPath, fingerprint);
  } finally {
    clearInterval(touching);
    rmSync(lockPath, { force: true });
  }
}

/**
 * @param {string} lockPath
 * @returns {boolean}
 */
function tryLock(lockPath) {
  // The lock is made as a hard link to a file that holds the pid, so it is never seen empty.
  const claim = `${lockPath}.${process.pid}`;
  writeFileSync(claim, String(process.pid));
  try {
    linkSync(claim, lockPath);
    return true;
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    // Only one waiter at a time may remove a stale lock. Otherwise a slow waiter could remove the next owner's lock.
    if (isAbandoned(lockPath) && tryLock(`${lockPath}.break`)) {
      if (isAbandoned(lockPath)) rmSync(lockPath, { force: true });
      rmSync(`${lockPath}.break`);
    }
    return false;
  } finally {
    rmSync(claim);
  }
}

/**
 * @param {string} lockPath
 * @returns {boolean}
 */
function isAbandoned(lockPath) {
  const owner = Number(readOrEmpty(lockPath));
  const touched = statSync(lockPath, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
  return (owner > 0 && !isAlive(owner)) || Date.now() - touched > ABANDONED_MS;
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}

/**
 * @param {string} path
 * @returns {string}
 */
function readOrEmpty(path) {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES"].some((code) => hasCode(error, code))) return "";
    throw error;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 * @returns {boolean}
 */
function hasCode(error, code) {
  return error instanceof Error && "code" in error && error.code === code;
}
