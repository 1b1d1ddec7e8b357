import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** A command's usage line and flags, and those of every command below it, as `--help` gives them. */
export async function describeCommand(name: string, bin: string, path: readonly string[] = []): Promise<string> {
  const env = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };
  const { stdout: help } = await promisify(execFile)(process.execPath, [bin, ...path, "--help"], { env });
  const usage = /^Usage: (.*)/.exec(help)?.[1];
  if (!usage) throw new Error(`"${[name, ...path].join(" ")} --help" printed no usage line`);
  const flags = Array.from(help.matchAll(/^ {2}(-\S+(?: \S+)*)/gm), ([, flag]) => `  ${flag}`);
  const sections = [[usage, ...flags.filter((flag) => !flag.includes("--help"))].join("\n")];
  const commands = help.split(/^Commands:$/m)[1] ?? "";
  for (const [, command = ""] of commands.matchAll(/^ {2}(?!help\b)([a-z][\w-]*)/gm)) {
    sections.push(await describeCommand(name, bin, [...path, command]));
  }
  return sections.join("\n\n");
}
