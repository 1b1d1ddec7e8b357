import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isChangeable } from "@fairlead/internals/host-files";
import { UsageError } from "@fairlead/cli-kit";
import type { Machine } from "@fairlead/machine-core";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS, HOST_VARIABLE } from "../link.ts";
import { STATE_DIR } from "../places.ts";
import { onStopSignal, signalStatus } from "../signals.ts";
import type { Host } from "./host.ts";

const PI = "@earendil-works/pi-coding-agent";
const NOTHING_OF_ITS_OWN =
  "--offline --no-extensions --no-skills --no-prompt-templates --no-themes --no-context-files --no-approve".split(" ");
/** What a terminal program needs, and no key. */
const PASSED_ON = new Set(
  `PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LC_ALL LC_CTYPE LC_TERMINAL EDITOR VISUAL DISPLAY WAYLAND_DISPLAY
  XAUTHORITY XDG_RUNTIME_DIR XDG_SESSION_TYPE TERM TERMINFO TERM_PROGRAM TERM_PROGRAM_VERSION TERMINAL_EMULATOR COLORTERM
  COLORFGBG NO_COLOR FORCE_COLOR TMUX TMUX_PANE STY SSH_TTY SSH_CONNECTION WT_SESSION WSL_DISTRO_NAME WSL_INTEROP
  KITTY_WINDOW_ID WEZTERM_PANE ITERM_SESSION_ID GHOSTTY_RESOURCES_DIR PI_TRUE_COLOR PI_IMAGE_PROTOCOL PI_HYPERLINKS
  PI_HARDWARE_CURSOR PI_TUI_ESC_TIMEOUT`.split(/\s+/),
);
const STOP_GRACE_MS = 5000;

/** The path of pi's command. */
export function findPi(): string {
  const wanted = manifest.peerDependencies[PI];
  const fix = `run "npm install ${PI}@${wanted}" where fairlead is installed (with -g, if that is global)`;
  let root: string;
  try {
    root = resolve(dirname(fileURLToPath(import.meta.resolve(PI))), "..");
  } catch (cause) {
    throw new UsageError(`Opening a machine needs pi's terminal UI, which is not installed: ${fix}`, { cause });
  }
  const { version, bin } = z
    .object({ version: z.string(), bin: z.object({ pi: z.string() }) })
    .parse(JSON.parse(readFileSync(join(root, "package.json"), "utf8")));
  if (version !== wanted) throw new UsageError(`This needs pi ${wanted}, and ${version} is installed: ${fix}`);
  return join(root, bin.pi);
}

export interface PiOptions {
  machine: Machine;
  host: Host;
  /** Without one, pi opens its terminal UI. */
  prompt: string | undefined;
  isContinued: boolean;
}

export async function runPi(pi: string, options: PiOptions): Promise<{ status: number; wasStopped: boolean }> {
  const { machine, host, prompt } = options;
  const { model, thinking, tools } = host.setup;
  // pi continues the newest session in its folder, so each machine has its own.
  const sessions = resolve(
    STATE_DIR,
    "sessions",
    encodeURIComponent(machine.name).replaceAll(".", "%2E").slice(0, 240),
  );
  const args = [
    NOTHING_OF_ITS_OWN,
    ["--extension", fileURLToPath(import.meta.resolve("@fairlead/machine/pi-extension")), "--session-dir", sessions],
    ["--provider", model.provider, "--model", model.id, "--thinking", thinking],
    tools.length > 0 ? ["--tools", tools.join(",")] : ["--no-tools"],
    options.isContinued ? ["--continue"] : [],
    prompt === undefined ? [] : ["--print"],
  ].flat();
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.has(name))),
    // pi runs git and other programs outside the sandbox.
    PATH: process.env.PATH?.split(":")
      .filter((folder) => isAbsolute(folder) && !isChangeable(folder, [process.cwd()]))
      .join(":"),
    PI_CODING_AGENT_DIR: preparePiHome(),
    [HOST_VARIABLE]: JSON.stringify({ url: host.url, token: host.token, pid: process.pid }),
  };
  // After a slash command, pi would print the conversation's last answer once more.
  const isCommand = Object.hasOwn(COMMANDS, /^\s*\/(\S+)/.exec(prompt ?? "")?.[1] ?? "");
  const child = spawn(process.execPath, [pi, ...args], {
    env,
    stdio: [prompt === undefined ? "inherit" : "pipe", isCommand ? "ignore" : "inherit", "inherit"],
  });
  // As an argument, a prompt that starts with "@" would be read as a file.
  child.stdin?.on("error", () => {}).end(prompt);

  let wasStopped = false;
  using _signals = onStopSignal((signal) => {
    wasStopped = true;
    child.kill(signal);
    setTimeout(() => child.kill("SIGKILL"), STOP_GRACE_MS).unref();
  });
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return { status: code ?? signalStatus(signal), wasStopped: wasStopped || code === 0 || signal === "SIGINT" };
}

function preparePiHome(): string {
  const home = resolve(STATE_DIR, "pi");
  const settings = join(home, "settings.json");
  mkdirSync(home, { recursive: true });
  if (!existsSync(settings)) writeFileSync(settings, JSON.stringify({ quietStartup: true, cacheWarming: "off" }));
  return home;
}
