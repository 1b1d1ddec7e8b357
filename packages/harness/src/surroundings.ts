// The part of the system prompt that tells an agent where it is, and how a recording that holds it replays elsewhere.
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { wholePath } from "@fairlead/internals";
import type { SessionToolContext } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { relocator } from "./files/relocate.ts";
import { formatInstructions, type InstructionFile, readInstructions } from "./instructions.ts";
import { withNearbyInstructions } from "./nearby-instructions.ts";
import type { Scope } from "./project-files.ts";
import type { HarnessSettings } from "./settings/table.ts";
import { describeSkills } from "./skills.ts";

const MAX_INSTRUCTION_BYTES = 64 * 1024;
const MAX_WARNINGS = 100;
const [OPENING, CLOSING] = ["<surroundings>\n", "\n</surroundings>"];
const FOLDER_LINE = "The project folder is ";

interface Site {
  sandbox: Sandbox<string>;
  /** When the session was first opened. The date stays that day's, since another would empty the provider's cache. */
  startedAt: number;
  contextWindow: number | undefined;
  /** What `recordedFolder` gave. */
  recorded: string | undefined;
  /** When the conversation was last summarised. */
  forgottenAt(this: void): number;
  asksAboutHosts: boolean;
  warn(this: void, message: string): void;
}

interface Orientation {
  /** For the system prompt. */
  text?: string;
  /** What may differ between a request and its recording. */
  ignoreText?: RegExp;
  /** The same tool, whose results bring the instructions of the folders that it touches. */
  inform(this: void, tool: Tool<SessionToolContext>): Tool<SessionToolContext>;
}

export async function orient(settings: Omit<HarnessSettings, "state">, site: Site): Promise<Orientation> {
  if (!settings.surroundings) return { inform: (tool) => tool };
  const { sandbox, recorded, contextWindow = Number.POSITIVE_INFINITY, forgottenAt } = site;
  const { workspaceInside: workspace } = sandbox;
  const warned = new Set<string>();
  const scope: Scope = {
    workspace: sandbox.workspace,
    hidden: sandbox.hidden,
    seesRepository: settings.repo ?? false,
    // At about four bytes a token, this leaves three quarters of a small window for the work.
    maxBytes: Math.min(MAX_INSTRUCTION_BYTES, contextWindow),
    warn(message) {
      if (!warned.has(message) && warned.size < MAX_WARNINGS && warned.add(message)) site.warn(message);
    },
  };
  const files = await readInstructions(scope);
  const skills = await describeSkills({ ...scope, maxBytes: Math.floor(scope.maxBytes / 4) });
  // An import may be a file such as `.env`.
  const text = sandbox.secrets.reduce(
    (masked, { value, mask }) => masked.replaceAll(value, () => mask),
    frame(describeSurroundings(settings, site, files, skills)),
  );
  const nearby = { ...scope, workspaceInside: workspace, known: files.map(({ name }) => name), forgottenAt, frame };
  const block = `(?:\n\n)?${OPENING}[^]*${CLOSING}`;
  // Without isolation, tools print another path than the recorded one. One may lie inside the other, so the longer is tried first.
  const differs = recorded !== undefined && recorded !== workspace && ![recorded, workspace].includes("/");
  const folders = differs ? [recorded, workspace].sort((a, b) => b.length - a.length).map(wholePath) : [];
  const ignoreText = new RegExp([block, ...folders].join("|"), "g");
  return { text, ignoreText, inform: (tool) => withNearbyInstructions(tool, nearby) };
}

function frame(lines: string[]): string {
  return `${OPENING}${lines.join("\n")}${CLOSING}`;
}

function describeSurroundings(
  settings: Omit<HarnessSettings, "state">,
  { sandbox, startedAt, asksAboutHosts }: Site,
  files: readonly InstructionFile[],
  skills: readonly string[],
): string[] {
  const lines = [
    `${FOLDER_LINE}${JSON.stringify(sandbox.workspaceInside)}. Prefer paths that are relative to it.`,
    `This session began on ${new Date(startedAt).toISOString().slice(0, 10)} (UTC). For the time now, run \`date\`.`,
    ...(sandbox.isolated
      ? describeGrants(settings, sandbox, asksAboutHosts)
      : ["Commands are not isolated: keep them to the project folder."]),
  ];
  if (skills.length > 0)
    lines.push("", "The project has these skills. Before a task that one fits, read its file.", ...skills);
  if (files.length > 0) lines.push("", "Follow the project's instructions. Where they differ, the later file holds.");
  return [...lines, ...formatInstructions(files)];
}

function describeGrants(
  settings: Omit<HarnessSettings, "state">,
  { binds }: Sandbox,
  asksAboutHosts: boolean,
): string[] {
  const { repo, network, allowHosts = [], secrets = [], publish = [], readable = [], writable = [] } = settings;
  const copy = binds.find(({ isCopy }) => isCopy);
  const inside = relocator({ root: copy?.source ?? "", copy: copy?.target ?? "" });
  const named = (paths: readonly string[]): string[] =>
    paths.map((path) => JSON.stringify(copy ? inside(resolve(path)) : resolve(path)));
  const changeable = ["the project folder", "$TMPDIR", ...named(writable)];
  const visible = ["the system's programs", ...(repo ? ["the rest of the repository"] : []), ...named(readable)];
  const grants = secrets.map((grant) => grant.split("="));
  const hosts = [...new Set([...allowHosts, ...grants.flatMap(([, list = ""]) => list.split(","))])].join(", ");
  const narrow = hosts ? `They can reach only ${hosts}.` : "They have no network.";
  const asking = `${hosts && `They can reach ${hosts}. `}When one connects to a host that has no grant, the user is asked.`;
  return [
    `Commands run in a sandbox. They can change ${changeable.join(", ")}. They can also read ${visible.join(", ")}.`,
    network ? "They can use the network." : asksAboutHosts ? asking : narrow,
    ...grants.map(
      ([name, list]) =>
        `$${name} stands in for a secret. It works in the headers and URL of requests to ${list}, and git sends it by itself.`,
    ),
    ...publish.map((port) => `The user can open a server that listens on port ${port}, at localhost:${port}.`),
  ];
}

/** The workspace that a recording was made in. One that is not a regular file can be read only once, by the replay. */
export async function recordedFolder({
  replay: path,
  surroundings,
}: Omit<HarnessSettings, "state">): Promise<string | undefined> {
  if (!surroundings || path === undefined || !(await stat(path).catch(() => undefined))?.isFile()) return undefined;
  // The path is a JSON string within a JSON string.
  const start = JSON.stringify(`${OPENING}${FOLDER_LINE}`).slice(1, -1);
  const recording = await readFile(path, "utf8").catch(() => "");
  const at = recording.indexOf(start);
  if (at === -1) return undefined;
  const quoted = recording.slice(at + start.length, recording.indexOf(". Prefer paths", at));
  try {
    return String(JSON.parse(String(JSON.parse(`"${quoted}"`))));
  } catch {
    // The replay says what is wrong with the file.
    return undefined;
  }
}
