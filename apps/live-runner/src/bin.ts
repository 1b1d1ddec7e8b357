#!/usr/bin/env node
// Small on purpose, and built as CommonJS: a runner that was started plainly may run this file twice.
import { writeFileSync } from "node:fs";
import { isSupported } from "@fairlead/launcher/supported";
import { CACHE_VARIABLE, MOVED_FLAG, MOVED_FRAMES, movingFrames } from "./descriptors.ts";
import { type Flags, HELP, readFlags } from "./flags.ts";
import { HEAP_FLAGS } from "./heap-flags.ts";
import { loadRunner } from "./load-runner.ts";
import type * as Relaunch from "./relaunch.ts";
import { reopenFrames } from "./reopen-frames.ts";

function fail(error: unknown, status: number): never {
  console.error(`fairlead-live-runner: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(status);
}

/** Unlike `console.log`, it throws if the text is lost. */
function print(text: string): void {
  writeFileSync(1, `${text}\n`);
}

async function run(flags: Flags): Promise<void> {
  if (flags.help) return print(HELP);
  if (flags.version) return print((require(`${__dirname}/../package.json`) as { version: string }).version);
  if (!process.execve) throw new Error("This system is not supported; use Linux, macOS or WSL");
  const usesStdio = !flags.warm && flags.listen === undefined && flags.connect === undefined;
  const frames = usesStdio && !process.env[MOVED_FLAG] ? reopenFrames() : MOVED_FRAMES;
  if (!frames) {
    const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    return process.execve("/bin/sh", ["sh", ...movingFrames(argv)], process.env);
  }
  delete process.env[MOVED_FLAG];
  const warmsBoth = process.execArgv.length === 0 && !process.env[CACHE_VARIABLE];
  const { runner, saveCompiledCode } = loadRunner(__dirname);
  if (flags.warm) {
    await runner.warmUp().then(saveCompiledCode);
    if (!warmsBoth) return;
    return process.execve(process.execPath, [process.execPath, ...HEAP_FLAGS, ...process.argv.slice(1)], process.env);
  }
  // Code that was compiled ahead cannot use import() itself.
  await runner.main(flags, frames, (url) => import(url));
  // Agent code may have left timers or sockets behind.
  process.exit(0);
}

function relaunch(): Promise<void> {
  const moved = process.env[MOVED_FLAG] ? [MOVED_FRAMES.input, MOVED_FRAMES.output] : [];
  return (require(`${__dirname}/relaunch.cjs`) as typeof Relaunch).relaunch(moved);
}

try {
  const running = isSupported(process.versions) ? run(readFlags(process.argv.slice(2))) : relaunch();
  running.catch((error: unknown) => fail(error, 1));
} catch (error) {
  fail(error, 2);
}
