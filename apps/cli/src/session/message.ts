import { createReadStream, fstatSync } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { describeError, UsageError } from "@fairlead/cli-kit";
import { decodeText, readImageHeader } from "@fairlead/internals";
import type { ToolPart } from "@fairlead/tool-stream";

const STDIN = "-";
/** As base64 this still fits a session's limit for one message. */
const MAX_MIB = 5;

interface MessageFlags {
  attach?: string[];
  ask?: boolean | "later";
}

export function readsStdin(task: string | undefined, { attach = [] }: MessageFlags): boolean {
  return task === STDIN || attach.includes(STDIN);
}

/** Whether something may have been piped or redirected in. It reads nothing, since a caller may leave stdin open. */
export function mayHaveInput(): boolean {
  const stdin = fstatSync(0);
  return stdin.isFIFO() || stdin.isSocket() || (stdin.isFile() && stdin.size > 0);
}

/** The task, followed by its attachments. `-` stands for stdin. */
export async function composeMessage(
  task: string | undefined,
  { attach = [], ask }: MessageFlags,
  signal: AbortSignal,
): Promise<ToolPart[] | undefined> {
  if (task === undefined) {
    if (attach.length > 0) throw new UsageError("--attach needs a message to go with");
    return undefined;
  }
  const stdinUses = [task, ...attach].filter((source) => source === STDIN).length;
  if (stdinUses > 1) throw new UsageError("stdin can be read only once: give - for the task or for one --attach");
  if (stdinUses > 0 && ask) throw new UsageError("--ask reads its answers from stdin: give --attach a file, not -");

  let room = MAX_MIB * 2 ** 20;
  const read = async (source: string): Promise<Buffer> => {
    const bytes = await readUpTo(source, room, signal);
    room -= bytes.length;
    return bytes;
  };
  const text = task === STDIN ? toText(await read(STDIN), "The task on stdin is not UTF-8 text") : task;
  if (text.trim() === "") throw new UsageError("The task is empty: say what the agent should do");
  const parts: ToolPart[] = [{ type: "text", text }];
  for (const source of attach) parts.push(...toParts(nameOf(source), await read(source)));
  return parts;
}

function toParts(name: string, bytes: Buffer): ToolPart[] {
  // Most often the command before the pipe has failed.
  if (bytes.length === 0) throw new UsageError(`--attach got nothing: ${name} is empty`);
  const tag = `attachment name=${JSON.stringify(name)}`;
  const image = readImageHeader(bytes);
  if (image) {
    return [
      { type: "text", text: `<${tag} />` },
      { type: "image", mimeType: image.mimeType, data: bytes.toString("base64") },
    ];
  }
  const text = toText(bytes, `--attach takes UTF-8 text or a PNG, JPEG, GIF or WebP image, and ${name} is neither`);
  return [{ type: "text", text: `<${tag}>\n${text}${text.endsWith("\n") ? "" : "\n"}</attachment>` }];
}

function toText(bytes: Buffer, complaint: string): string {
  try {
    return decodeText(bytes);
  } catch (cause) {
    throw new UsageError(complaint, { cause });
  }
}

async function readUpTo(source: string, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  const stream: Readable = source === STDIN ? process.stdin : createReadStream(source);
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of addAbortSignal(signal, stream) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new UsageError(`${nameOf(source)} cannot be read: ${describeError(cause)}`, { cause });
  }
  if (bytes <= maxBytes) return Buffer.concat(chunks);
  const fix = "put it in the workspace, and name it in the task";
  throw new UsageError(`With ${nameOf(source)} the message is over its limit of ${MAX_MIB} MiB: ${fix}`);
}

function nameOf(source: string): string {
  return source === STDIN ? "stdin" : source;
}
