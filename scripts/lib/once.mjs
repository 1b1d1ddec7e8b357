import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs a step unless it has already finished for this fingerprint. Of several processes, one runs it and the rest wait.
 * @param {string} stampPath
 * @param {string} fingerprint
 * @param {() => Promise<void>} step
 * @returns {Promise<void>}
 */
export async function once(stampPath, fingerprint, step) {
  if (readOrEmpty(stampPath) === fingerprint) return;
  const lockPath = `${stampPath}.lock`;
  mkdirSync(dirname(stampPath), { recursive: true });
  while (!tryLock(lockPath)) await sleep(200);
  try {
    if (readOrEmpty(stampPath) === fingerprint) return;
    rmSync(stampPath, { force: true });
    await step();
    writeFileSync(stampPath, fingerprint);
  } finally {
    rmSync(lockPath, { force: true });
  }
}

/**
 * @param {string} lockPath
 * @returns {boolean}
 */
function tryLock(lockPath) {
  // A link appears with its content, so a lock is never seen without its owner.
  const claim = `${lockPath}.${process.pid}`;
  writeFileSync(claim, String(process.pid));
  try {
    linkSync(claim, lockPath);
    return true;
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    const owner = Number(readOrEmpty(lockPath));
    if (owner && !isAlive(owner)) rmSync(lockPath, { force: true });
    return false;
  } finally {
    rmSync(claim);
  }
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
    if (hasCode(error, "ENOENT")) return "";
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
