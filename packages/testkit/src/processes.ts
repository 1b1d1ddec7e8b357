// Needs no test runner.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Lets `processesUsing` find a child that has folders of its own: sandboxes hand this variable on, and it does no harm. */
export function markedWith(folder: string): { LANGUAGE: string } {
  return { LANGUAGE: folder };
}

/** The processes that name `folder` in their arguments or environment, or run inside it. None where there is no /proc. */
export function processesUsing(folder: string): { pid: number; command: string }[] {
  return (existsSync("/proc") ? readdirSync("/proc") : []).map(Number).flatMap((pid) => {
    try {
      const [command = "", environment = ""] = ["cmdline", "environ"].map((part) =>
        readFileSync(`/proc/${pid}/${part}`, "utf8"),
      );
      const isUsing = (command + environment).includes(folder) || readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
      return isUsing ? { pid, command: command.replaceAll("\0", " ").slice(0, 200) } : [];
    } catch {
      return [];
    }
  });
}
