import { createProgram, runProgram } from "@fairlead/cli-kit";
import type { Command } from "commander";
import manifest from "../package.json" with { type: "json" };

type Add = (program: Command) => void;

/** By the names of the commands that each adds. Only the one that is asked for is loaded. */
const COMMANDS: Record<string, () => Promise<Add>> = {
  run: async () => (await import("./commands/run.ts")).addRun,
  chat: async () => (await import("./commands/chat.ts")).addChat,
  codeact: async () => (await import("./commands/codeact.ts")).addCodeact,
  resume: async () => (await import("./commands/resume.ts")).addResume,
  "approve deny": async () => (await import("./commands/approve.ts")).addApprove,
  sessions: async () => (await import("./commands/sessions.ts")).addSessions,
  log: async () => (await import("./commands/log.ts")).addLog,
  "diff undo redo rewind fork apply": async () => (await import("./commands/history.ts")).addHistory,
  serve: async () => (await import("./commands/serve.ts")).addServe,
  acp: async () => (await import("./commands/acp.ts")).addAcp,
  submit: async () => (await import("./commands/submit.ts")).addSubmit,
  worker: async () => (await import("./commands/worker.ts")).addWorker,
  tasks: async () => (await import("./commands/tasks.ts")).addTasks,
  doctor: async () => (await import("./commands/doctor.ts")).addDoctor,
  demo: async () => (await import("./commands/demo.ts")).addDemo,
};

interface MountedApp {
  summary: string;
  /** The app parses its own arguments, and gives the exit status. */
  load(): Promise<{ main(args: string[]): Promise<number> }>;
}

/** Apps that are also commands of their own. */
const MOUNTED: Record<string, MountedApp> = {
  decide: {
    summary: "Answer a file of short questions about one long, cached context",
    load: () => import("@fairlead/decide"),
  },
  machine: {
    summary: "Use an agent in pi's terminal UI, recorded and graded",
    load: () => import("@fairlead/machine"),
  },
};

export async function main(args: string[]): Promise<number> {
  const [first = "", ...rest] = args;
  const app = Object.hasOwn(MOUNTED, first) ? MOUNTED[first] : undefined;
  if (app) return (await app.load()).main(rest);

  const program = createProgram("fairlead")
    .description("Runs an agent in a sandbox, with the key on the host and a journal that survives any crash.")
    .version(manifest.version);
  const all = Object.entries(COMMANDS);
  const named = all.filter(([names]) => names.split(" ").includes(first));
  for (const add of await Promise.all((named.length > 0 ? named : all).map(([, load]) => load()))) add(program);
  for (const [name, { summary }] of Object.entries(MOUNTED)) program.command(name).description(summary);
  return runProgram(program, withAgentArgs(args));
}

/** With `--agent`, what follows `--` is for that program. */
function withAgentArgs(args: string[]): string[] {
  const end = args.indexOf("--");
  if (end < 0 || !args.slice(0, end).some((arg) => /^--agent(=|$)/.test(arg))) return args;
  return [...args.slice(0, end), ...args.slice(end + 1).map((arg) => `--agent-arg=${arg}`)];
}
