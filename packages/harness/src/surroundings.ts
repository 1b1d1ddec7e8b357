// The part of the system prompt that tells an agent where it is, and how a recording that holds it replays elsewhere.
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { readInstructions } from "./instructions.ts";
import type { HarnessSettings } from "./settings.ts";

const MAX_INSTRUCTION_BYTES = 64 * 1024;
const [OPENING, CLOSING] = ["<surroundings>\n", "\n</surroundings>"];
const FOLDER_LINE = "The project folder is ";

interface Site {
  sandbox: Sandbox<string>;
  /** When the session was first opened. The date stays that day's, since another would empty the provider's cache. */
  startedAt: number;
  contextWindow: number | undefined;
  warn(this: void, message: string): void;
}

interface Orientation {
  /** For the system prompt. */
  text?: string;
  /** What may differ between a request and its recording. */
  ignoreText?: RegExp;
  /** Makes a tool take the recorded model's absolute paths as paths in this workspace. */
  relocate<Context>(this: void, tool: Tool<Context>): Tool<Context>;
}

export async function orient(settings: Omit<HarnessSettings, "state">, site: Site): Promise<Orientation> {
  const { workspace } = site.sandbox;
  if (!settings.surroundings) return { relocate: (tool) => tool };
  const text = await describeSurroundings(settings, site);
  const recorded = settings.replay === undefined ? undefined : await recordedFolder(settings.replay);
  const block = `(?:\n\n)?${OPENING}[^]*${CLOSING}`;
  if (recorded === undefined || recorded === workspace || [recorded, workspace].includes("/"))
    return { text, ignoreText: new RegExp(block, "g"), relocate: (tool) => tool };

  // One may lie inside the other, so the longer is tried first.
  const folders = [recorded, workspace].sort((a, b) => b.length - a.length).map(wholePath);
  const paths = new RegExp(folders.join("|"), "g");
  const move = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(paths, () => workspace) : value;
  return {
    text,
    ignoreText: new RegExp([block, ...folders].join("|"), "g"),
    relocate: (tool) => ({
      ...tool,
      execute: (input, context) => tool.execute(JSON.parse(JSON.stringify(input), move) as typeof input, context),
    }),
  };
}

async function describeSurroundings(settings: Omit<HarnessSettings, "state">, site: Site): Promise<string> {
  const { sandbox, startedAt, contextWindow = Number.POSITIVE_INFINITY, warn } = site;
  const files = await readInstructions({
    workspace: sandbox.workspace,
    hidden: sandbox.hidden,
    seesRepository: settings.repo ?? false,
    // At about four bytes a token, this leaves three quarters of a small window for the work.
    maxBytes: Math.min(MAX_INSTRUCTION_BYTES, contextWindow),
    warn,
  });
  const lines = [
    `${FOLDER_LINE}${JSON.stringify(sandbox.workspace)}. Prefer paths that are relative to it.`,
    `This session began on ${new Date(startedAt).toISOString().slice(0, 10)} (UTC). For the time now, run \`date\`.`,
    ...(sandbox.isolated ? describeGrants(settings) : ["Commands are not isolated: keep them to the project folder."]),
  ];
  if (files.length > 0) lines.push("", "Follow the project's instructions. Where they differ, the later file holds.");
  for (const { name, text } of files) lines.push(`<file name=${JSON.stringify(name)}>`, text, "</file>");
  return `${OPENING}${lines.join("\n")}${CLOSING}`;
}

function describeGrants(settings: Omit<HarnessSettings, "state">): string[] {
  const { repo, network, allowHosts = [], readable = [], writable = [] } = settings;
  const named = (paths: readonly string[]): string[] => paths.map((path) => JSON.stringify(resolve(path)));
  const changeable = ["the project folder", "$TMPDIR", ...named(writable)];
  const visible = ["the system's programs", ...(repo ? ["the rest of the repository"] : []), ...named(readable)];
  const narrow = allowHosts.length > 0 ? `They can reach only ${allowHosts.join(", ")}.` : "They have no network.";
  return [
    `Commands run in a sandbox. They can change ${changeable.join(", ")}. They can also read ${visible.join(", ")}.`,
    network ? "They can use the network." : narrow,
  ];
}

/** The workspace that a recording was made in. One that is not a regular file can be read only once, by the replay. */
async function recordedFolder(path: string): Promise<string | undefined> {
  if (!(await stat(path).catch(() => undefined))?.isFile()) return undefined;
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

/** A pattern for this path, which matches no longer name such as `/a/project-2` or `/other/a/project`. */
function wholePath(path: string): string {
  return `(?<![\\w.~-])${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\w-]|\\.\\w)`;
}
