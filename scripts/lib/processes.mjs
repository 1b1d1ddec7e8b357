import { spawn } from "node:child_process";
import { constants } from "node:os";

/** @typedef {{ cwd: string, env: NodeJS.ProcessEnv }} Place */

/** A failure that the user can act on; shown as one line. */
export class SetupError extends Error {}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 * @returns {Promise<number>} the exit status, as a shell would report it
 */
function run(command, args, options) {
  const child = spawn(command, args, options);
  /** @type {NodeJS.Signals[]} */
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => void child.kill(signal);
  for (const signal of signals) process.on(signal, forward);
  /** @type {Promise<number>} */
  const status = new Promise((resolve, reject) => {
    child.on("error", (error) => reject(new SetupError(`cannot run ${command}: ${error.message}`)));
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
  return status.finally(() => {
    for (const signal of signals) process.off(signal, forward);
  });
}

/**
 * Runs a set-up step. Its output goes to stderr, so that stdout holds only what the user asked for.
 * @param {string} command
 * @param {string[]} args
 * @param {Place} place
 * @returns {Promise<void>}
 */
export async function runStep(command, args, place) {
  const status = await run(command, args, { ...place, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new SetupError(`"${[command, ...args].join(" ")}" failed with status ${status}`);
}

/**
 * Gives the terminal to a program, and passes signals in and its exit status out.
 * @param {string} command
 * @param {string[]} args
 * @param {Place} place
 * @returns {Promise<void>}
 */
export async function handOver(command, args, place) {
  process.exitCode = await run(command, args, { ...place, stdio: "inherit" });
}
