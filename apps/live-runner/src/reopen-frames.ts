import type { FrameDescriptors } from "./descriptors.ts";

/**
 * Does what `movingFrames` does without starting Node again, where that is possible: Linux can open a pipe anew through
 * /proc, though not a socket. Undefined, with nothing changed, where it is not. Call it before stdio is first used.
 */
export function reopenFrames(): FrameDescriptors | undefined {
  const { closeSync, constants, openSync, readFileSync, readlinkSync, statSync } = process.getBuiltinModule("node:fs");
  const { O_APPEND, O_NOCTTY, O_NONBLOCK, O_RDONLY, O_WRONLY } = constants;
  const path = (descriptor: number): string => `/proc/self/fd/${descriptor}`;
  // A named pipe whose writer has already left would never report its end.
  const isPipe = (descriptor: number): boolean => readlinkSync(path(descriptor)).startsWith("pipe:");
  // Two positions in one file would overwrite each other, unless both append.
  const isAppending = (): boolean =>
    statSync(path(2)).isFile() &&
    (Number.parseInt(/^flags:\s*(\d+)/m.exec(readFileSync("/proc/self/fdinfo/2", "utf8"))?.[1] ?? "0", 8) & O_APPEND) >
      0;
  const openStderr = (): number => openSync(path(2), O_WRONLY | O_APPEND | O_NOCTTY);

  const opened: number[] = [];
  try {
    if (!isPipe(0) || !isPipe(1) || !(isPipe(2) || statSync(path(2)).isCharacterDevice() || isAppending())) return;
    opened.push(openSync(path(0), O_RDONLY | O_NONBLOCK));
    opened.push(openSync(path(1), O_WRONLY | O_NONBLOCK));
    // Opens these first, so that a failure comes before descriptors 0 and 1 are closed.
    closeSync(openSync("/dev/null", O_RDONLY));
    closeSync(openStderr());
  } catch {
    for (const descriptor of opened) closeSync(descriptor);
    return;
  }
  // A new descriptor gets the lowest free number.
  closeSync(0);
  const stdin = openSync("/dev/null", O_RDONLY);
  closeSync(1);
  if (stdin !== 0 || openStderr() !== 1) throw new Error("Another thread took the descriptor of stdin or stdout");
  const [input, output] = opened as [number, number];
  return { input, output };
}
