#!/usr/bin/env node
// Small on purpose: a runner that was started plainly runs this file twice.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { MOVED_FLAG, movingFrames } from "./descriptors.ts";

const HELP = `Usage: fairlead-live-runner [--listen PATH [--linger SECONDS]]

Hosts the pi agent, and speaks the live-session wire on stdin and stdout.

  --listen PATH     Wait for the host on a Unix socket instead; it may reconnect
  --linger SECONDS  End after this long with no host (default 600)

  WMO_LIVE_OUTBOX   A folder: also write every frame there, numbered
  PI_AGENT_MODEL    The model id in requests, if the host names none (default "worker")`;

function fail(message: string, status = 2): never {
  console.error(`fairlead-live-runner: ${message}`);
  process.exit(status);
}

function readFlags(): { listen?: string; linger?: string; help?: boolean; version?: boolean } {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  try {
    return parseArgs({ options: { listen: text, linger: text, help: { ...flag, short: "h" }, version: flag } }).values;
  } catch (error) {
    return fail(`${(error as Error).message}. See --help`);
  }
}

const { listen, linger = "600", help, version } = readFlags();
if (help) {
  console.log(HELP);
} else if (version) {
  console.log(/"version": "(.*?)"/.exec(readFileSync(new URL("../package.json", import.meta.url), "utf8"))?.[1]);
} else if (!process.execve) {
  fail(`Node ${process.versions.node} cannot run pi; use Node 22.19 or later, on Linux, macOS or WSL`);
} else if (!(Number(linger) > 0)) {
  fail(`--linger takes a positive number of seconds, not "${linger}"`);
} else if (listen === undefined && !process.env[MOVED_FLAG]) {
  const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  process.execve("/bin/sh", ["sh", ...movingFrames(argv)], process.env);
} else {
  delete process.env[MOVED_FLAG];
  const { main } = await import("./main.ts");
  await main({ listen, lingerMs: Number(linger) * 1000 }).catch((error: Error) => fail(error.message, 1));
  // Agent code may have left timers or sockets behind.
  process.exit(0);
}
