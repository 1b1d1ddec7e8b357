import type { Sandbox } from "@fairlead/sandbox";
import type { Run } from "../runs/run.ts";

const KEPT_CHARS = 600;
/** A shell's status of this or more means that the command could not run, or was killed. */
const FIRST_SHELL_STATUS = 126;

export async function gradeByCommand(
  command: string,
  run: Run,
  { sandbox, signal }: { sandbox: Sandbox; signal: AbortSignal },
): Promise<{ score: boolean; reason: string }> {
  // The syntax is checked first, since a syntax error exits with 2 and would look like a failed check.
  const script = '/bin/sh -n -c "$1" || exit 126; exec /bin/sh -c "$1"';
  const child = sandbox.spawn("/bin/sh", ["-c", script, "sh", command], { env: { REFERENCE: run.case?.reference } });
  let tail = "";
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) {
    stream.setEncoding("utf8").on("data", (text: string) => (tail = (tail + text).slice(-KEPT_CHARS)));
  }
  // The command need not read its input.
  child.stdin.on("error", () => {}).end(run.output);
  const stop = (): void => void child.stop({ graceMs: 200 });
  signal.addEventListener("abort", stop);
  const exit = await child.exited;
  signal.removeEventListener("abort", stop);
  await new Promise(setImmediate);
  for (const stream of streams) stream.destroy();

  const said = tail.trim().toWellFormed();
  const reason = `${exit.signal ? `Ended by ${exit.signal}` : `Exit status ${exit.code}`}${said && `: ${said}`}`;
  if (exit.code === null || exit.code >= FIRST_SHELL_STATUS) throw new Error(reason);
  return { score: exit.code === 0, reason };
}
