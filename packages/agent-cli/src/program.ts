// Starts the program in the sandbox, in a state folder that is made anew from the transcript each time.
import { randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { attempt } from "@fairlead/internals";
import { startWatchdog } from "@fairlead/internals/children";
import { isSteerable } from "@fairlead/internals/host-files";
import type { Child, ChildExit, Sandbox } from "@fairlead/sandbox";
import type { WriteListener } from "@fairlead/tool-stream";
import { type HookServer, hookCommand } from "./hook-server.ts";
import { asJob, Job } from "./job.ts";
import { hasRelay, inOwnTerminal } from "./own-terminal.ts";
import { type AgentProfile, fill, type ProfilePart } from "./profile.ts";
import type { Transcript } from "./transcript.ts";
import type { UserCommands } from "./user-commands.ts";
import type { UserFiles } from "./user-files.ts";

/** The dot keeps it from a command that clears the folder with `*`. */
const STATE_NAME = ".fairlead-agent";
const KEPT_CHARS = { stdout: 2 ** 20, stderr: 2000 };
/** Linux takes no argument of more than 128 KiB. */
const MAX_PROMPT_CHARS = 30_000;
const TERMINAL_VARIABLES = ["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "NO_COLOR"];

/** What stays the same for every start. */
export interface Plan {
  profile: AgentProfile;
  /** The program's path. */
  path: string;
  sandbox: Sandbox<string>;
  parts: ProfilePart[];
  values: Record<string, string>;
  args: readonly string[];
  hookServer: HookServer | undefined;
  /** The folder that keeps its login, if it signs in by itself. */
  login: string | undefined;
  userFiles: UserFiles;
  userCommands: UserCommands;
  /** Those of the user's MCP servers. */
  programs: string[];
  isTerminal: boolean;
  /** The UI has suspended itself, and goes on when this returns. */
  onSuspended(this: void): void;
}

export interface Start {
  transcript: Transcript;
  /** Absent for a terminal UI that waits for its user. */
  prompt: string | undefined;
  instructions: string;
  onWrite: WriteListener | undefined;
}

export interface Program {
  child: Child;
  /** Resolves once all that it started has gone too. */
  exited: Promise<ChildExit>;
  /** Runs the command of the user's that a stand-in asks for, until `gone`. Gives its status. */
  runCommand(request: string, gone: AbortSignal, onWrite: WriteListener | undefined): Promise<number>;
  /** Present for a terminal UI. A message that the UI cannot be started with is dealt with headless. */
  job?: Job;
  /** The end of what it has printed. Empty for a terminal UI. */
  output: { stdout: string; stderr: string };
}

/** The folder as the host sees it, and as the program does. The second is the same in every sandbox. */
export function stateOf({ tempDir, isolated, binds }: Sandbox): { onHost: string; inside: string } {
  // Codex goes without its helper programs if its folder is in /tmp.
  const scratch = isolated ? binds.find(({ scratch, target }) => scratch && target === "/var/tmp") : undefined;
  const { source, target } = scratch ?? { source: tempDir, target: isolated ? "/tmp" : tempDir };
  return { onHost: join(source, STATE_NAME), inside: join(target, STATE_NAME) };
}

/** No process of an earlier start may be left, since the host writes where that one could put links. */
export function startProgram(
  plan: Plan,
  { transcript, prompt, instructions, onWrite }: Start,
  files: Record<string, Buffer> = {},
): Program {
  const { profile, sandbox, login, hookServer, userFiles, userCommands } = plan;
  const isTerminal = plan.isTerminal && (prompt === undefined || profile.terminal?.prompt !== undefined);
  const { onHost, inside } = stateOf(sandbox);
  const parts = [...plan.parts, instructions && profile.instructions, isTerminal && profile.terminal].flatMap(
    (part): ProfilePart | [] => part || [],
  );
  const opening = instructions && !profile.instructions && !transcript.hasHistory ? `${instructions}\n\n` : "";
  const message = prompt === undefined ? undefined : opening + prompt;
  const isLong = isTerminal && (message?.length ?? 0) > MAX_PROMPT_CHARS;
  const values = {
    ...plan.values,
    state: inside,
    cwd: sandbox.workspaceInside,
    id: transcript.id ?? "",
    hook: hookCommand(join(inside, "hook")),
    instructions,
    prompt: isLong ? `Read ${inside}/message, which holds my next message.` : (message ?? ""),
  };

  rmSync(onHost, { recursive: true, force: true });
  mkdirSync(onHost, { mode: 0o700 });
  transcript.unpack(onHost, profile);
  const written = [
    ...parts.flatMap((part) =>
      Object.entries(part.files ?? {}).map(([name, text]) => [name, fill(text, values)] as const),
    ),
    ...Object.entries({ ...files, hook: hookServer?.script, message: isLong ? message : undefined }),
  ];
  const home = sandbox.binds.find(({ scratch }) => scratch === "home")?.source;
  for (const [name, content] of written) {
    const path = name.startsWith("~/") ? home && join(home, name.slice(2)) : join(onHost, name);
    // The home outlasts a start, so commands may have put files and links there.
    if (content === undefined || !path || (home && name.startsWith("~/") && !isFree(path, home))) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  userFiles.addTo(onHost);
  if (hookServer) userCommands.addTo(onHost, hookServer.client);
  if (login) for (const name of profile.login?.links ?? []) symlinkSync(join(login, name), join(onHost, name));

  const { terminal } = profile;
  const commands = (isTerminal && terminal) || profile.headless;
  const words = [
    ...commands[transcript.hasHistory ? "resume" : "start"],
    ...((isTerminal && message !== undefined && terminal?.prompt) || []),
  ];
  const options = [...parts.flatMap(({ args = [] }) => args.map((arg) => fill(arg, values))), ...plan.args];
  const env = Object.fromEntries([
    ...(isTerminal ? TERMINAL_VARIABLES.map((name) => [name, process.env[name]] as const) : []),
    ...parts.flatMap((part) =>
      Object.entries(part.env ?? {}).map(([name, value]) => [name, fill(value, values)] as const),
    ),
  ]);
  const line = [plan.path, ...words.flatMap((word) => (word === "{options}" ? options : fill(word, values)))];
  const relayed =
    isTerminal && terminal?.needsOwn && hasRelay()
      ? inOwnTerminal(line, { file: join(inside, "start"), shell: env.SHELL ?? sandbox.variables.SHELL })
      : undefined;
  if (relayed) writeFileSync(join(onHost, "start"), relayed.text);
  const [path = "", ...args] = relayed?.words ?? line;
  // Without isolation nothing else ends a command that has a session of its own, and it would run beside the next start.
  const heirloom = `FAIRLEAD_AGENT_${randomBytes(8).toString("hex")}`;
  const strays = sandbox.isolated ? undefined : startWatchdog(undefined, [], heirloom);
  let child: Child;
  try {
    child = sandbox.spawn(...(isTerminal ? asJob(path, args) : ([path, args] as [string, string[]])), {
      env: { ...env, ...(strays && { [heirloom]: "1" }) },
      programs: [plan.path, ...plan.programs],
      // The user may have removed one since.
      readable: userFiles.view.readable.filter(existsSync),
      copies: userFiles.view.copies,
      writable: login ? [login] : [],
      stdio: isTerminal ? ["inherit", "inherit", "inherit", "pipe", "pipe"] : undefined,
      onWrite,
    });
  } catch (error) {
    void strays?.close();
    throw error;
  }
  const running = new Set<Child>();
  let hasExited = false;
  const runCommand: Program["runCommand"] = async (request, gone, onWrite) => {
    if (hasExited || gone.aborted) throw new Error("Nobody waits for this command");
    const [readable, masked] = [userFiles.readable.filter(existsSync), userFiles.hidden];
    const { child: own, status } = userCommands.start(request, sandbox, { readable, masked, onWrite });
    running.add(own);
    void own.exited.then(() => running.delete(own));
    gone.addEventListener("abort", () => own.kill("SIGKILL"));
    return status;
  };
  const exited = child.exited.then(async (exit) => {
    hasExited = true;
    await Promise.all([strays?.close(), ...[...running].map((own) => (own.kill("SIGKILL"), own.exited))]);
    return exit;
  });
  const output = { stdout: "", stderr: "" };
  if (isTerminal) return { child, exited, output, runCommand, job: new Job(child, plan.onSuspended) };
  child.stdin.end(message);
  for (const name of ["stdout", "stderr"] as const)
    child[name]
      .setEncoding("utf8")
      .on("data", (text: string) => (output[name] = (output[name] + text).slice(-KEPT_CHARS[name])));
  return { child, exited, output, runCommand };
}

function isFree(path: string, home: string): boolean {
  const isAbsent = attempt(() => lstatSync(path, { throwIfNoEntry: false }) === undefined);
  return isAbsent === true && !isSteerable(path, [home]);
}

export function describeExit(name: string, code: number | null, { stdout, stderr }: Program["output"]): string {
  const said = stripVTControlCharacters(`${stdout.slice(-KEPT_CHARS.stderr)}\n${stderr}`).trim();
  return `${name} exited with status ${code}${said && `: ${said}`}`;
}

/** Gives a warning if the program is of a version that its profile does not list. It is asked only if `userAgent` names none. */
export async function checkVersion({ profile, sandbox, path }: Plan, userAgent = ""): Promise<string | undefined> {
  const { name, testedVersions } = profile;
  if (!testedVersions || testedVersions.includes(/^[^/]+\/(\S+)/.exec(userAgent)?.[1] ?? "")) return undefined;
  await using child = sandbox.spawn(path, ["--version"], { stdio: ["ignore", "pipe", "ignore"] });
  const version = /\d+\.\d+[\w.-]*/.exec(await readAll(child.stdout))?.[0];
  if (version !== undefined && testedVersions.includes(version)) return undefined;
  const found = version === undefined ? `${name} does not say its version` : `This is ${name} ${version}`;
  return `${found}, and Fairlead was tested with ${testedVersions.join(", ")}. Another version may keep its conversation differently, so resume and undo may not restore it`;
}
