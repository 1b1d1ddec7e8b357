import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** A Markdown section with what `--help` prints for a command, and one for every command below it. */
export async function describeCommand(name: string, bin: string, path: readonly string[] = []): Promise<string> {
  const env = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };
  const { stdout: help } = await promisify(execFile)(process.execPath, [bin, ...path, "--help"], { env });
  const command = [name, ...path].join(" ");
  if (!help.startsWith("Usage: ")) throw new Error(`"${command} --help" printed no usage line`);
  const sections = [`${path.length > 0 ? "###" : "##"} \`${command}\`\n\n\`\`\`\n${help.trimEnd()}\n\`\`\``];
  const commands = help.split(/^Commands:$/m)[1] ?? "";
  for (const [, below = ""] of commands.matchAll(/^ {2}(?!help\b)([a-z][\w-]*)/gm)) {
    sections.push(await describeCommand(name, bin, [...path, below]));
  }
  return sections.join("\n\n");
}
