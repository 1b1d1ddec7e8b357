import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** @type {NodeJS.Signals[]} */
export const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** npm passes on a Ctrl-C that the whole process group has had already; its copy arrives within this time. */
const SAME_SIGNAL_MS = 1000;

// Reads the child's pid. Then it reports each signal that it gets, echoes each line, and kills the child when its input
// ends. A trap interrupts `read`, which then fails as it does at the end of input.
const WITNESS = `
for name in INT TERM HUP; do trap "trapped=1; echo group SIG$name" $name; done
trap '' PIPE
while trapped=; read -r word value || [ -n "$trapped" ]; do
  case $word in child) child=$value ;; launcher) echo "$word $value" ;; esac
done
[ -z "$child" ] || kill -KILL "$child"`;

/**
 * Starts a child that gets each of our signals once, and that dies with us even of SIGKILL.
 *
 * The child shares our process group, so that it can use the terminal; a Ctrl-C therefore reaches it without our help,
 * while `kill PID` does not. Node cannot tell the two apart, so a shell in the same group serves as a witness: a signal
 * that it has not seen was meant for us alone, and is passed on.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 * @returns {import("node:child_process").ChildProcess}
 */
export function spawnTethered(command, args, options) {
  /** @type {Map<string, number>} */
  const seenByGroup = new Map();
  /** @type {NodeJS.Signals[]} */
  const asked = [];
  let hasWitness = true;

  const answer = () => {
    const signal = asked.shift();
    if (signal && performance.now() - (seenByGroup.get(signal) ?? -Infinity) > SAME_SIGNAL_MS) child.kill(signal);
  };
  /** @param {NodeJS.Signals} signal */
  const ask = (signal) => {
    asked.push(signal);
    if (hasWitness) witness.stdin.write(`launcher ${signal}\n`);
    else answer();
  };
  for (const signal of PASSED_SIGNALS) process.on(signal, ask);

  const witness = spawn("/bin/sh", ["-c", WITNESS], { cwd: "/", env: {}, stdio: ["pipe", "pipe", "ignore"] });
  witness.on("error", () => {}).stdin.on("error", () => {});
  witness.on("close", () => {
    hasWitness = false;
    while (asked.length > 0) answer();
  });
  createInterface({ input: witness.stdout }).on("line", (line) => {
    if (line.startsWith("group ")) seenByGroup.set(line.slice("group ".length), performance.now());
    else answer();
  });

  const child = spawn(command, args, options);
  if (child.pid) witness.stdin.write(`child ${child.pid}\n`);
  const release = () => {
    for (const signal of PASSED_SIGNALS) process.off(signal, ask);
    witness.kill("SIGKILL");
  };
  return child.once("exit", release).once("error", release);
}
