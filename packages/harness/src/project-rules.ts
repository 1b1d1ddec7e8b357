// What the user has allowed for one project, in a text file that its commands cannot reach. Each line is one rule, so two
// sessions can add to it at once.
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { attempt, decodeText, messageOf } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { checkSandboxOptions } from "@fairlead/sandbox";

type Kind = "command" | "tool" | "host";

export interface ProjectRules {
  /** As the file has them now, so a rule that is taken out ends at once. */
  all(kind: Kind): string[];
  /** A failure is a warning, since the user has allowed the call all the same. */
  add(kind: Kind, rules: readonly string[]): void;
}

export function projectRules(path: string, warn: (message: string) => void): ProjectRules {
  let complaint = "";
  function lines(): string[] {
    try {
      const all = decodeText(readSmallFile(path) ?? Buffer.alloc(0))
        .split("\n")
        .map((line) => line.trim());
      const stray = all.findIndex((line) => !/^(#|$)/.test(line) && !isRule(line));
      if (stray >= 0)
        complain(`line ${stray + 1} is ignored, since it is none of: command TEXT, tool NAME, host HOST:PORT`);
      return all.filter(isRule);
    } catch {
      complain("it is ignored, since it is not UTF-8 text");
      return [];
    }
  }
  function complain(problem: string): void {
    if (complaint !== problem) warn(`${path}: ${(complaint = problem)}`);
  }
  return {
    all: (kind) => lines().flatMap((line) => (line.startsWith(`${kind} `) ? line.slice(kind.length).trim() : [])),
    add(kind, rules) {
      try {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        // An editor may have left the last line open.
        const gap = readSmallFile(path)
          ?.toString()
          .match(/[^\n]$/)
          ? "\n"
          : "";
        appendFileSync(path, gap + rules.map((rule) => `${kind} ${rule}\n`).join(""), { mode: 0o600 });
      } catch (error) {
        warn(`The rule could not be saved: ${messageOf(error)}`);
      }
    },
  };
}

function isRule(line: string): boolean {
  const [, host] = /^host +(.*)/.exec(line) ?? [];
  if (host === undefined) return /^(command|tool) /.test(line);
  return attempt(() => (checkSandboxOptions({ allowHosts: [host] }), true)) ?? false;
}
