import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Transport } from "@fairlead/frame-codec";
import { onTestFinished } from "vitest";

export { numbers, records } from "../../src/contract/support.ts";

/** The URL of a source file, as a string literal for a child's script. */
export function source(name: string): string {
  return JSON.stringify(new URL(`../../src/${name}.ts`, import.meta.url).href);
}

/** Runs an ES module in a real process, optionally under a wrapper command, and collects its lines. */
export function runScript(script: string, wrapper: string[] = []) {
  const [command, ...args] = [...wrapper, process.execPath, "--input-type=module", "-e", script];
  const child = spawn(command!, args, { cwd: import.meta.dirname });
  const output = { lines: [] as string[], stderr: "" };
  createInterface({ input: child.stdout }).on("line", (line) => output.lines.push(line));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const exited = once(child, "close").then(([status]) => ({ status, ...output }));
  const kill = () => {
    child.kill("SIGKILL");
    return exited;
  };
  onTestFinished(() => kill().then(() => {}));
  return { child, lines: output.lines, exited, kill };
}

/** Starts a transport and keeps what it delivers. */
export function listen(transport: Transport, onFrame?: (frame: unknown) => void) {
  const frames: unknown[] = [];
  const errors: Error[] = [];
  const { promise: closed, resolve: onClose } = Promise.withResolvers<Error | undefined>();
  transport.start({
    onFrame(frame) {
      frames.push(frame);
      onFrame?.(frame);
    },
    onError: (error) => errors.push(error),
    onClose,
  });
  return { frames, errors, closed };
}
