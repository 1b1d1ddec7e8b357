// Where a bubblewrap comes from on a machine that has none.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { hostProgram, isChangeable, readSmallText } from "@fairlead/internals/host-files";
import { cacheFolder } from "@fairlead/launcher/cache-folder";
import { installFromConda, isInstalled } from "@fairlead/launcher/conda";
import type { Installing } from "./events.ts";

const INSTALLERS: readonly [systems: RegExp, command: string][] = [
  [/debian|ubuntu/, "apt install"],
  [/fedora|rhel|centos|amzn/, "dnf install"],
  [/suse/, "zypper install"],
  [/alpine/, "apk add"],
  [/arch/, "pacman -S"],
];

const installs = new Map<string, Promise<void>>();

/** conda-forge's build, in the user's cache. Undefined without micromamba, or if commands could replace it. */
export async function fetchBubblewrap(
  writable: readonly string[],
  onInstalling?: (event: Installing) => void,
): Promise<string | undefined> {
  const wanted = { home: cacheFolder(), name: "bubblewrap", spec: "bubblewrap" };
  const program = join(wanted.home, wanted.name, "bin/bwrap");
  const works = (): boolean => existsSync(program);
  if (isChangeable(program, writable)) return undefined;
  if (isInstalled(wanted) && works()) return program;
  const micromamba = hostProgram("micromamba", writable);
  if (!micromamba) return undefined;
  if (!installs.has(program)) {
    onInstalling?.({ type: "installing", message: `Installing bubblewrap from conda-forge into ${wanted.home}` });
    installs.set(
      program,
      installFromConda(micromamba, { ...wanted, works, advice: "remove it from the cache" }).finally(() =>
        installs.delete(program),
      ),
    );
  }
  await installs.get(program);
  return program;
}

export function howToInstall(): string {
  const system =
    readSmallText("/etc/os-release")
      .match(/^ID(_LIKE)?=.*/gm)
      ?.join() ?? "";
  const command = INSTALLERS.find(([systems]) => systems.test(system))?.[1];
  const sudo = process.geteuid?.() === 0 ? "" : "sudo ";
  return command ? `Install it with \`${sudo}${command} bubblewrap\`` : "Install your system's bubblewrap package";
}
