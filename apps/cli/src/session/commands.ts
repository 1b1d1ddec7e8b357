// The commands that we print for the user to paste.
import { resolve } from "node:path";
import { shellWord } from "@fairlead/cli-kit";
import type { SessionFlags } from "./flags.ts";

/** The flags that a session does not remember, and without which a command would go elsewhere. */
export type PlaceFlags = Pick<SessionFlags, "state" | "record" | "replay" | "replayMatch">;

/** `words` come after `fairlead`. `operands`, such as a session's name, may start with a dash. */
export function commandFor(words: string[], operands: string[], flags: PlaceFlags): string {
  const options = optionsFor(flags);
  const rest = operands.some((word) => word.startsWith("-"))
    ? [...options, "--", ...operands]
    : [...operands, ...options];
  return ["fairlead", ...words, ...rest].map(shellWord).join(" ");
}

function optionsFor({ state, record, replay, replayMatch }: PlaceFlags): string[] {
  return Object.entries({
    "--state": state === undefined ? undefined : state.includes("://") ? withoutPassword(state) : resolve(state),
    "--record": record && resolve(record),
    "--replay": replay && resolve(replay),
    "--replay-match": replayMatch,
  }).flatMap(([flag, value]) => (value ? [flag, value] : []));
}

/** The command then takes it from `PGPASSWORD`. With no `--state` at all, it could reach another session of that name. */
function withoutPassword(url: string): string {
  return url.replace(/(?<=[?&])(ssl)?password=[^&]*&?/gi, "").replace(/^([^/]*\/\/[^:]*):.*@/s, "$1@");
}
