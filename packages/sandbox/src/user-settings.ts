// Reads the settings files of the user's package managers.
import { isAbsolute } from "node:path";
import { isChangeable, readSmallText } from "@fairlead/internals/host-files";

export interface Entry {
  section: string;
  key: string;
  value: string;
}

/** Later files come later. One that a command could have changed is left out. */
export function readSettings(paths: readonly (string | undefined)[], writable: readonly string[]): Entry[] {
  return paths.flatMap((path) => (path && isAbsolute(path) && !isChangeable(path, writable) ? parseIni(path) : []));
}

/** As much of INI as npm and pip share. An indented line that is no `key = value` goes on with the value before it. */
function parseIni(path: string): Entry[] {
  const entries: Entry[] = [];
  let section = "";
  for (const line of readSmallText(path).split(/\r?\n/)) {
    if (/^\s*([#;]|$)/.test(line)) continue;
    const [, header] = /^\s*\[([\w-]+)\]/.exec(line) ?? [];
    const [, key, value = ""] = /^\s*([^\s=]+)\s*=\s*(.*)$/.exec(line) ?? /^([\w-]+)\s*:\s*(.*)$/.exec(line) ?? [];
    const last = entries.at(-1);
    if (header) section = header;
    else if (key && !key.includes("://"))
      entries.push({ section, key, value: value.trim().replace(/^["']|["']$/g, "") });
    else if (last && /^\s/.test(line)) last.value += ` ${line.trim()}`;
  }
  return entries;
}
