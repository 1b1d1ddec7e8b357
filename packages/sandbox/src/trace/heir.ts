// A process that outlives the host keeps the filter, and with no listener each of its writes would fail. Only a child
// without isolation can leave one, such as a build daemon. So while such a child may live, a shell holds the listener.
// If the host ends, the shell becomes a program that lets every call go on, until the last of those processes has ended.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { type Kernel, RECEIVE, SEND } from "./kernel.ts";
import { NOTICE_BYTES } from "./notice.ts";

const PROGRAM = `
const libc = require(process.argv[1]).load(null);
const poll = libc.func("int poll(void *, long, int)"), ioctl = libc.func("int ioctl(int, unsigned long, void *)");
for (const polled = Int32Array.of(3, 1); poll(polled, 1, -1) < 0 || polled[1] >> 16 === 1; ) {
  const notice = new BigUint64Array(${NOTICE_BYTES / 8});
  if (polled[1] >> 16 && ioctl(3, ${RECEIVE}, notice) === 0) ioctl(3, ${SEND}, BigUint64Array.of(notice[0], 0n, 1n << 32n));
}`;

/** Gives the function that dismisses it. */
export function appointHeir({ koffiPath }: Kernel, listener: number): () => void {
  const script = 'trap "" HUP INT; read -r line || exec "$@"';
  const shell = spawn("/bin/sh", ["-c", script, "fairlead-heir", process.execPath, "-e", PROGRAM, koffiPath], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore", listener],
  });
  shell.on("error", () => {}).unref();
  const pipe = shell.stdin as Socket | null;
  pipe?.on("error", () => {}).unref();
  return () => void pipe?.end("\n");
}
