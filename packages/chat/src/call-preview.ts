import { text } from "node:stream/consumers";
import type { ApprovalRequest } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import { z } from "zod";
import { oneLine, safeText } from "@fairlead/cli-kit";
import { renderChange } from "./diffs.ts";
import { paint } from "./style.ts";

const MAX_FILE_BYTES = 2 ** 20;
const READ_TIMEOUT_MS = 5000;
const MISSING_STATUS = 3;
const READ_SCRIPT = `[ -e "$0" ] || exit ${MISSING_STATUS}; [ -f "$0" ] && head -c ${MAX_FILE_BYTES + 1} < "$0"`;

// The schemas are strict, so that a call with any further argument is shown as JSON.
const editSchema = z.strictObject({ path: z.string(), oldText: z.string(), newText: z.string() });
const writeSchema = z.strictObject({ path: z.string(), content: z.string() });

/** Shows what a call would do, with nothing left out. `sandbox` is absent for a sub-agent's call. */
export async function previewCall(call: ApprovalRequest, sandbox: Sandbox | undefined): Promise<string> {
  const { name, arguments: input, session } = call;
  const title = (subject = ""): string =>
    paint(["bold", "yellow"], oneLine(`${name} ${subject}${session === undefined ? "" : ` (sub-agent ${session})`}`));

  const edit = name === "edit" ? editSchema.safeParse(input).data : undefined;
  if (edit) {
    const [head, tail, extra] = (await readFile(edit.path, sandbox))?.split(edit.oldText, 3) ?? [];
    const around = (middle: string): string =>
      tail !== undefined && extra === undefined ? head + middle + tail : `${middle}\n`;
    return `${title(edit.path)}\n${renderChange(around(edit.oldText), around(edit.newText))}`;
  }
  const write = name === "write" ? writeSchema.safeParse(input).data : undefined;
  if (write) {
    const before = await readFile(write.path, sandbox);
    const note = before === undefined ? ", replacing whatever it holds" : "";
    // The tool keeps a file's line ends and its byte order mark.
    const plain = (content = ""): string => content.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
    return `${title(write.path + note)}\n${renderChange(plain(before), plain(write.content))}`;
  }
  const { [name === "python" ? "code" : "command"]: source, ...others } = input;
  if ((name !== "bash" && name !== "python") || typeof source !== "string")
    return `${title()}\n${safeText(JSON.stringify(input, null, 2))}`;
  return `${title(Object.keys(others).length > 0 ? JSON.stringify(others) : "")}\n${safeText(source)}`;
}

/**
 * Empty for a file that does not exist, and undefined for one that cannot be shown. It is read from inside the sandbox,
 * so that the model's path leads nowhere that the tool could not go.
 */
async function readFile(path: string, sandbox: Sandbox | undefined): Promise<string | undefined> {
  if (!sandbox) return undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    const reader = sandbox.spawn("/bin/sh", ["-c", READ_SCRIPT, path]);
    timer = setTimeout(() => reader.kill("SIGKILL"), READ_TIMEOUT_MS);
    reader.stdin.end();
    reader.stderr.resume();
    const [content, { code }] = await Promise.all([text(reader.stdout), reader.exited]);
    if (code === MISSING_STATUS) return "";
    return code === 0 && Buffer.byteLength(content) <= MAX_FILE_BYTES && !content.includes("\0") ? content : undefined;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
