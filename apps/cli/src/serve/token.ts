import { hash, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@fairlead/cli-kit";
import { attempt } from "@fairlead/internals";
import type { ServeFlags } from "./flags.ts";

/** The given token, or else the one that is kept for the project in the state's folder, so that a restart signs no one out. */
export function chooseToken(given: ServeFlags, stateFolder: string, project: string): string {
  const token = given.token ?? (process.env.FAIRLEAD_TOKEN || keptToken(join(stateFolder, "tokens"), project));
  if (!/^[!-~]{1,512}$/.test(token))
    throw new UsageError("The token must be 1 to 512 ASCII characters, with no spaces");
  // Whoever has the token can approve calls, so no command may find it in the environment or a list of processes.
  delete process.env.FAIRLEAD_TOKEN;
  if (given.token !== undefined) process.title = "fairlead serve";
  return token;
}

function keptToken(folder: string, project: string): string {
  const path = join(folder, hash("sha256", project).slice(0, 16));
  if (!existsSync(path)) {
    // The file appears whole, and of two servers that start at once the first decides.
    const draft = `${path}.${process.pid}`;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, randomBytes(24).toString("base64url"), { mode: 0o600, flush: true });
    attempt(() => linkSync(draft, path));
    rmSync(draft);
  }
  return readFileSync(path, "utf8").trim();
}
