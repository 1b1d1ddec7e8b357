import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { MAX_LINKS, readSmallText } from "@fairlead/internals/host-files";
import type { Labels, Notice } from "./notices.ts";
import { canonical } from "./paths.ts";

const MAX_ENTRIES = 1000;
const MAX_NOTICES = 5;

interface Search {
  workspace: string;
  home: string;
  isVisible(this: void, path: string): boolean;
  labels: Labels;
}

/**
 * Names what the top of the workspace needs from outside the sandbox: the Python of a virtual environment, the target
 * of a link, borrowed git objects. None is granted unasked, since a command could have made the link.
 */
export function outsideLinkNotices({ workspace, home, isVisible, labels }: Search): Notice[] {
  const notices: Notice[] = [];
  function check(name: string, needs: string[], toGrant = (path: string): string => path): void {
    const missing = needs.filter((path) => existsSync(path) && !isVisible(path) && !isWithin(home, path));
    const grants = [...new Set(missing.map(toGrant))].map((path) => `${labels.readable} ${quoted(path)}`);
    if (grants.length === 0) return;
    notices.push({
      message: `${name} needs ${missing[0]}, which commands cannot see. If you expect that, give ${grants.join(" ")}`,
      forModel: `${JSON.stringify(name)} needs files outside the sandbox, and will not work unless the user gives ${labels.readable}.`,
    });
  }
  const installation = (program: string): string => {
    const prefix = dirname(dirname(program));
    const isShared = isWithin(home, prefix) || basename(prefix) === ".local";
    return basename(dirname(program)) === "bin" && !isShared ? prefix : program;
  };
  // Programs keep their keys in the home's dot folders, and nobody should be advised to grant one.
  const isOrdinary = (path: string): boolean => !(isWithin(path, home) && relative(home, path).startsWith("."));

  const entries = attempt(() => readdirSync(workspace, { withFileTypes: true })) ?? [];
  for (const entry of entries.slice(0, MAX_ENTRIES)) {
    const path = join(workspace, entry.name);
    if (!entry.isFile() && existsSync(join(path, "pyvenv.cfg"))) {
      const base = /^home\s*=\s*(.+)$/m.exec(readSmallText(join(path, "pyvenv.cfg")))?.[1] ?? "";
      const copied = isAbsolute(base) ? hops(join(base, "python3")) : [];
      const python = join(attempt(() => canonical(path)) ?? path, "bin/python");
      check(entry.name, [...hops(python), ...copied], installation);
    } else if (entry.isSymbolicLink()) check(entry.name, hops(path).filter(isOrdinary));
  }
  const objects = join(workspace, ".git/objects");
  const borrowed = readSmallText(join(objects, "info/alternates")).split("\n");
  check(
    ".git",
    borrowed.map((line) => resolve(objects, line)).filter((path) => basename(path) === "objects"),
  );
  return notices.slice(0, MAX_NOTICES);
}

/** `path`, and each place that its links lead through. */
function hops(path: string): string[] {
  const found = [path];
  for (const at of found) {
    const next = attempt(() => resolve(canonical(dirname(at)), readlinkSync(at)));
    if (next && found.length < MAX_LINKS) found.push(next);
  }
  return found;
}

function quoted(path: string): string {
  return /^[\w./+@-]+$/.test(path) ? path : `'${path.replaceAll("'", String.raw`'\''`)}'`;
}
