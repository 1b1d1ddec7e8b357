export const HELP = `Usage: fairlead-live-runner [OPTIONS]

Hosts the pi agent, and speaks the live-session wire on stdin and stdout.

  --listen PATH     Wait for the host on a Unix socket instead; it may reconnect
  --linger SECONDS  With --listen: end after this long with no host (default 600)
  --shared PATH     Serve many sessions, each on a connection to the host's socket at PATH
  --files DIR       Where the host's files are written (default ./live)
  --episodes        Speak the one-shot wire instead
  --connect ADDR    With --episodes: dial the host at HOST:PORT (default: PI_LINK_ADDR, else stdio)
  --warm            Compile the runner for this Node, so that it starts sooner, and exit

  WMO_LIVE_OUTBOX   A folder: also write every frame there, numbered
  PI_AGENT_MODEL    The model id in requests, if the host names none (default "worker")`;

export interface Flags {
  listen?: string;
  lingerMs?: number;
  shared?: string;
  files?: string;
  episodes?: boolean;
  connect?: string;
  warm?: boolean;
  help?: boolean;
  version?: boolean;
}

export function readFlags(args: string[]): Flags {
  if (args.length === 0) return {};
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const options = {
    listen: text,
    linger: text,
    shared: text,
    files: text,
    episodes: flag,
    connect: text,
    warm: flag,
    help: { ...flag, short: "h" },
    version: flag,
  };
  const { linger = "600", ...flags } = process.getBuiltinModule("node:util").parseArgs({ args, options }).values;
  if (!(Number(linger) > 0)) throw new Error(`--linger takes a positive number of seconds, not "${linger}"`);
  if (flags.episodes ? flags.listen !== undefined : flags.connect !== undefined)
    throw new Error("--connect goes with --episodes, and --listen without it");
  if (flags.shared !== undefined && (flags.episodes || flags.listen !== undefined || process.env.WMO_LIVE_OUTBOX))
    throw new Error("--episodes, --listen and WMO_LIVE_OUTBOX need a runner of their own: set shared to false");
  const connect = flags.episodes ? (flags.connect ?? (process.env.PI_LINK_ADDR || undefined)) : undefined;
  return { ...flags, connect, lingerMs: Number(linger) * 1000 };
}
