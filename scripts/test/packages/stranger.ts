import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import { INSTALL_COMMAND, TARBALLS } from "../../api/install-commands.ts";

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

/** Runs a README's install command, word for word, in an empty project. Gives the project's folder. */
export async function installAsReadmeSays(name: string, readme: string): Promise<string> {
  const cwd = emptyProject(name);
  mkdirSync(join(cwd, dirname(TARBALLS)), { recursive: true });
  symlinkSync(join(scratch, "tarballs"), join(cwd, TARBALLS));
  const quick = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
  await run("bash", ["-c", INSTALL_COMMAND.exec(readme)![0]], { cwd, env: { ...installerEnv, ...quick } });
  return cwd;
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
