import { createProgram, runProgram } from "@fairlead/cli-kit/program";
import type { Command } from "commander";
import manifest from "../package.json" with { type: "json" };

interface Commands {
  load(): Promise<(program: Command) => void>;
  /** By the names of the commands that it adds. */
  summaries: Record<string, string>;
}

/** Only the one that is asked for is loaded, so the list of them all comes at once. */
const COMMANDS: Commands[] = [
  { load: async () => (await import("./commands/run.ts")).addRun, summaries: { run: "Do one task in a folder" } },
  {
    load: async () => (await import("./commands/chat.ts")).addChat,
    summaries: {
      chat: "Talk with the agent. Typing in mid-run steers it; Ctrl-C aborts the turn, and a second one quits",
    },
  },
  {
    load: async () => (await import("./commands/codeact.ts")).addCodeact,
    summaries: { codeact: "Do a task, or talk, with Python as the agent's only action" },
  },
  {
    load: async () => (await import("./commands/resume.ts")).addResume,
    summaries: { resume: "Go on with a session, with the model, folder and flags that it had" },
  },
  {
    load: async () => (await import("./commands/approve.ts")).addApprove,
    summaries: {
      approve: "Allow the call that a session waits at, and go on with it",
      deny: "Refuse the call that a session waits at, and go on with it",
    },
  },
  {
    load: async () => (await import("./commands/sessions.ts")).addSessions,
    summaries: { sessions: "List or remove sessions" },
  },
  {
    load: async () => (await import("./commands/log.ts")).addLog,
    summaries: { log: "Show what happened in a session" },
  },
  {
    load: async () => (await import("./commands/history.ts")).addHistory,
    summaries: {
      diff: "Print a patch of all that a session has changed",
      undo: "Take back a session's last run: its files and its conversation",
      rewind: "Put a session's files and conversation as they were just after an event",
      redo: "Take back the last undo or rewind",
      apply: "Bring what a fork or a task has changed into the folder that it came from",
      fork: "Make a new session and folder from a step of another",
    },
  },
  {
    load: async () => (await import("./commands/serve.ts")).addServe,
    summaries: { serve: "Run this folder's sessions behind an HTTP API and a live page, on loopback" },
  },
  {
    load: async () => (await import("./commands/acp.ts")).addAcp,
    summaries: {
      acp: "Be an editor's agent, over the Agent Client Protocol. It asks before tool calls unless --no-ask",
    },
  },
  {
    load: async () => (await import("./commands/submit.ts")).addSubmit,
    summaries: { submit: "Queue a task, or a file of them, for the workers" },
  },
  {
    load: async () => (await import("./commands/worker.ts")).addWorker,
    summaries: { worker: "Run queued tasks, and take over those of workers that die" },
  },
  {
    load: async () => (await import("./commands/tasks.ts")).addTasks,
    summaries: { tasks: "List, follow, answer and control the workers' tasks, and apply their work" },
  },
  {
    load: async () => (await import("./commands/doctor.ts")).addDoctor,
    summaries: { doctor: "Check Node, Python, bubblewrap, undo, limits, keys and the state folder" },
  },
  {
    load: async () => (await import("./commands/demo.ts")).addDemo,
    summaries: { demo: "Watch the agent repair a failing test and survive a kill, with no key and no network" },
  },
];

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
  const wanted = args.find((arg) => arg !== "help" && arg !== "--") ?? "";
  for (const commands of COMMANDS) {
    if (Object.hasOwn(commands.summaries, wanted)) (await commands.load())(program);
    for (const [name, summary] of Object.entries(commands.summaries))
      (program.commands.find((added) => added.name() === name) ?? program.command(name)).description(summary);
  }
  for (const [name, { summary }] of Object.entries(MOUNTED)) program.command(name).description(summary);
  return runProgram(program, withAgentArgs(args));
}

/** With `--agent`, what follows `--` is for that program. */
function withAgentArgs(args: string[]): string[] {
  const end = args.indexOf("--");
  if (end < 0 || !args.slice(0, end).some((arg) => /^--agent(=|$)/.test(arg))) return args;
  return [...args.slice(0, end), ...args.slice(end + 1).map((arg) => `--agent-arg=${arg}`)];
}
