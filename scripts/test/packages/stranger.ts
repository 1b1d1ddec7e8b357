import { execFile } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";

export const scratch = inject("scratch");
export const tarballs = inject("tarballs");

/** The machine's own settings, for installers, without what npm and vitest have added. */
export const installerEnv: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_registry$)|VITEST|NODE_PATH$|NODE_ENV$|INIT_CWD$)/.test(name),
    ),
  ),
  TMPDIR: join(scratch, "tmp"),
};

export function emptyProject(name: string): string {
  const folder = mkdtempSync(join(scratch, `${name.replace("@fairlead/", "")}-`));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  return folder;
}

type Place = { cwd: string; env: NodeJS.ProcessEnv };

export function attempt(command: string, args: string[], place: Place) {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { ...place, timeout: 540_000, killSignal: "SIGKILL" as const, maxBuffer: 2 ** 26 };
    execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    ).stdin?.end();
  });
}

export async function run(command: string, args: string[], place: Place) {
  const result = await attempt(command, args, place);
  if (result.status === 0) return result;
  throw new Error(`${command} ${args.join(" ")} gave ${String(result.status)}\n${result.stdout}\n${result.stderr}`);
}
