import { existsSync } from "node:fs";
import { constants } from "node:os";
import { PASSED_SIGNALS, spawnTethered } from "./tether.mjs";

/** @typedef {{ cwd: string, env: NodeJS.ProcessEnv }} Place */
/** @typedef {{ status: number, signal: NodeJS.Signals | null }} Ending */

const MAX_KEPT_OUTPUT = 4000;

/** A failure that the user can act on. */
export class SetupError extends Error {}

/**
 * Shows a `SetupError` without a stack, and exits with 1.
 * @param {() => Promise<void>} main
 * @returns {Promise<void>}
 */
export async function exitOnSetupError(main) {
  try {
    await main();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    console.error(`fairlead: ${error.message}`);
    process.exitCode ||= 1;
  }
}

/**
 * Runs a set-up step. Its output goes to stderr, so that stdout holds only what the user asked for.
 * @param {string} command
 * @param {string[]} args
 * @param {Place} place
 * @returns {Promise<void>}
 */
export async function runStep(command, args, place) {
  const { status } = await ending(spawnTethered(command, args, { ...place, stdio: ["ignore", 2, 2] }));
  if (status !== 0) throw new SetupError(`"${[command, ...args].join(" ")}" failed with status ${status}`);
}

/**
 * Runs a set-up step, and shows the end of its error output only if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Place} place
 * @returns {Promise<void>}
 */
export async function runQuietly(command, args, place) {
  const child = spawnTethered(command, args, { ...place, stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  child.stderr?.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
    output = (output + text).slice(-MAX_KEPT_OUTPUT);
  });
  const { status } = await ending(child);
  if (status === 0) return;
  throw new SetupError(`"${[command, ...args].join(" ")}" failed with status ${status}\n${output}`.trim());
}

/**
 * Gives the terminal to a program, passes signals in, and ends as it does.
 * @param {string} command
 * @param {string[]} args
 * @param {Place} place
 * @param {number[]} [descriptors] to pass on, besides the standard three and those that an argument names
 * @returns {Promise<void>}
 */
export async function handOver(command, args, place, descriptors = []) {
  const stdio = inheriting([...descriptors, ...namedDescriptors(args)]);
  const { status, signal } = await ending(spawnTethered(command, args, { ...place, stdio }));
  process.exitCode = status;
  // A shell leaves its loop at Ctrl-C only if the command died of the signal.
  if (signal && [...PASSED_SIGNALS, "SIGKILL"].includes(signal)) process.kill(process.pid, signal);
}

/**
 * @param {string[]} args
 * @returns {number[]} as in `--input /dev/fd/3`
 */
function namedDescriptors(args) {
  return args.flatMap((arg) => /(?:^|=)\/(?:dev|proc\/self)\/fd\/(\d{1,3})$/.exec(arg)?.[1] ?? []).map(Number);
}

/**
 * @param {number[]} descriptors
 * @returns {(number | "ignore")[]} a child's `stdio`: the standard three, and those of these that are open
 */
function inheriting(descriptors) {
  const kept = [0, 1, 2, ...descriptors.filter((fd) => existsSync(`/dev/fd/${fd}`))];
  return Array.from({ length: Math.max(...kept) + 1 }, (_, fd) => (kept.includes(fd) ? fd : "ignore"));
}

/**
 * @param {import("node:child_process").ChildProcess} child
 * @returns {Promise<Ending>} with the status as a shell would report it
 */
function ending(child) {
  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(new SetupError(`cannot run ${child.spawnfile}: ${error.message}`)));
    child.on("close", (code, signal) =>
      resolve({ status: code ?? 128 + (signal ? constants.signals[signal] : 0), signal }),
    );
  });
}
