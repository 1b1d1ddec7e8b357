import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import type { Command } from "commander";
import { UsageError } from "../program.ts";

/** Where sessions are journalled. */
export interface State extends AsyncDisposable {
  store: Store;
  /** What no sandbox may see. */
  privatePaths: string[];
}

export function addStateFlag(command: Command): Command {
  return command.option(
    "--state <dir>",
    "where sessions are kept (default $FAIRLEAD_STATE or ~/.local/state/fairlead)",
  );
}

export async function openState(flag: string | undefined): Promise<State> {
  const given = flag ?? (process.env.FAIRLEAD_STATE || undefined);
  if (given && /^\w+:\/\//.test(given)) throw new UsageError("--state takes a folder, not a URL");
  const folder = given === undefined ? defaultFolder() : resolve(given);
  const store = await openSqliteStore({ path: join(folder, "sessions.db") });
  return { store, privatePaths: [folder], [Symbol.asyncDispose]: () => store.close() };
}

function defaultFolder(): string {
  const base = process.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".local", "state"), "fairlead");
}
