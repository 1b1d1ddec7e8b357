import { Console } from "node:console";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { addSettings, oneLine, shellWord, UsageError } from "@fairlead/cli-kit";
import type { Command } from "commander";
import { startHost } from "../host/host.ts";
import { findPi, runPi } from "../host/run-pi.ts";
import { withMcpTools } from "../mcp.ts";
import { addModelFlags, type ModelFlags } from "../model/flags.ts";
import { machineModel } from "../model/machine-model.ts";
import { findMachine, openStore, STATE_DIR } from "../places.ts";
import { machineGrants, openMachineSandbox } from "../sandbox.ts";

interface OpenFlags extends ModelFlags {
  print?: string;
  continue?: boolean;
  evaluate?: boolean;
}

export function addOpen(program: Command): void {
  const command = program
    .command("open <name>", { isDefault: true })
    .description("open a machine, by name or file; the word open may be left out")
    .option("-p, --print <text>", "answer this one prompt and exit")
    .option("-c, --continue", "go on with this machine's last conversation in this folder")
    .option("--evaluate", "grade every exchange");
  addSettings(addModelFlags(command), ["Sandbox", "mcpConfig"], { except: ["workspace"] }).action(
    async (name: string, flags: OpenFlags) => {
      process.exitCode = await open(name, flags);
    },
  );
}

async function open(name: string, flags: OpenFlags): Promise<number> {
  const pi = findPi();
  const sources: string[] = [];
  const machine = await findMachine(name, (path) => sources.push(path));
  const grants = machineGrants(machine, { ...flags, sources });
  const { evaluate = false } = flags;
  if (evaluate && machine.rubric.length === 0) {
    throw new UsageError(`--evaluate has nothing to grade by: give "${machine.name}" a rubric`);
  }
  const model = await machineModel(machine, flags);
  const prompt = await readPrompt(flags.print);
  const interactive = prompt === undefined;

  await using store = await openStore(machine);
  // The terminal UI shows the sandbox's first warnings in its greeting.
  let isQuiet = interactive;
  await using sandbox = await openMachineSandbox(process.cwd(), grants, (message) => {
    if (!isQuiet) console.error(`fairlead: ${oneLine(message)}`);
  });
  isQuiet = false;
  await using equipped = await withMcpTools(machine, flags.mcpConfig, sandbox);
  using _console = interactive ? divertConsole(join(STATE_DIR, "console.log")) : undefined;
  await using host = await startHost({
    machine: equipped,
    model,
    store,
    sandbox,
    grants,
    flags,
    interactive,
    evaluate,
    prompt,
  });
  const { status, wasStopped } = await runPi(pi, { machine, host, prompt, isContinued: flags.continue ?? false });
  await host.finish(wasStopped);
  // pi's own hint would resume it as plain pi, with no sandbox and no record.
  if (interactive) process.stderr.write(`To go on as this machine: fairlead machine ${shellWord(name)} --continue\n`);
  return status || (host.hasFailed && !interactive ? 1 : 0);
}

/** Undefined for the terminal UI. With `-p`, stdin is left alone: a pipe that nobody closes would never end. */
async function readPrompt(given: string | undefined): Promise<string | undefined> {
  if (given === undefined && process.stdin.isTTY && process.stdout.isTTY) return undefined;
  const prompt = given ?? (process.stdin.isTTY ? "" : (await text(process.stdin)).trimEnd());
  if (!prompt.trim()) throw new UsageError("There is no prompt: give -p TEXT, pipe one in, or use a terminal");
  return prompt;
}

/** pi owns the screen, and a tool's `console.log` would tear it. */
function divertConsole(path: string): Disposable {
  const original = globalThis.console;
  const file = createWriteStream(path, { flags: "a" }).on("error", () => {});
  globalThis.console = new Console(file);
  return {
    [Symbol.dispose]() {
      globalThis.console = original;
      file.end();
    },
  };
}
