import { createProgram, runProgram } from "@fairlead/cli-kit";
import manifest from "../package.json" with { type: "json" };
import { addAcp } from "./commands/acp.ts";
import { addApprove } from "./commands/approve.ts";
import { addChat } from "./commands/chat.ts";
import { addDemo } from "./commands/demo.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addHistory } from "./commands/history.ts";
import { addLog } from "./commands/log.ts";
import { addResume } from "./commands/resume.ts";
import { addRun } from "./commands/run.ts";
import { addServe } from "./commands/serve.ts";
import { addSessions } from "./commands/sessions.ts";

interface MountedApp {
  summary: string;
  /** The app parses its own arguments, and gives the exit status. */
  load(): Promise<{ main(args: string[]): Promise<number> }>;
}

/** Apps that are also commands of their own. Each is loaded only when it is asked for. */
const MOUNTED: Record<string, MountedApp> = {
  codeact: {
    summary: "Do a task, or talk, with Python as the agent's only action",
    load: () => import("@fairlead/codeact"),
  },
  decide: {
    summary: "Answer a file of short questions about one long, cached context",
    load: () => import("@fairlead/decide"),
  },
  machine: {
    summary: "Use an agent in pi's terminal UI, recorded and graded",
    load: () => import("@fairlead/machine"),
  },
  submit: fleetCommand("submit", "Queue a task, or a file of them, for the workers"),
  worker: fleetCommand("worker", "Run queued tasks, and take over those of workers that die"),
  tasks: fleetCommand("tasks", "List, follow, answer and control the workers' tasks, and apply their work"),
};

export async function main(args: string[]): Promise<number> {
  const [first = "", ...rest] = args;
  const app = Object.hasOwn(MOUNTED, first) ? MOUNTED[first] : undefined;
  if (app) return (await app.load()).main(rest);

  const program = createProgram("fairlead")
    .description("Runs an agent in a sandbox, with the key on the host and a journal that survives any crash.")
    .version(manifest.version);
  const commands = [
    addRun,
    addChat,
    addResume,
    addApprove,
    addSessions,
    addLog,
    addHistory,
    addServe,
    addAcp,
    addDoctor,
    addDemo,
  ];
  for (const add of commands) add(program);
  for (const [name, { summary }] of Object.entries(MOUNTED)) program.command(name).description(summary);
  return runProgram(program, args);
}

/** These three are one app, which is told the command's name. */
function fleetCommand(name: string, summary: string): MountedApp {
  const run = async (args: string[]): Promise<number> => (await import("@fairlead/worker")).main([name, ...args]);
  return { summary, load: () => Promise.resolve({ main: run }) };
}
