import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { attempt, decodeText, isSecretName } from "@fairlead/internals";
import { isChangeable, isSteerable, readSmallFile } from "@fairlead/internals/host-files";
import { type Child, type Sandbox, spawnChild } from "@fairlead/sandbox";
import type { WriteListener } from "@fairlead/tool-stream";
import type { McpServerConfig } from "./config.ts";

type StdioConfig = Extract<McpServerConfig, { command: string }>;

const WAIVER = 'To run it with all your rights, add "isolation": "off" to its entry';
/** Variables by which a loader, a shell, a runtime or a package manager can be made to run other code. */
const STEERING =
  /^((LD|DYLD|GCONV|GLIBC|BASH|ZDOT|NODE(?!_ENV$)|NPM(?!_TOKEN$)|PNPM|YARN|COREPACK|BUN|DENO|PYTHON|PYENV|PIP|UV|CONDA|VIRTUAL|_?JAVA|JDK|MAVEN|GRADLE|RUBY|GEM|BUNDLE|PERL|PHP|LUA|CARGO|RUST(?!_LOG$)|DOTNET|DOCKER|XDG|OPENSSL|SSL|SSH|GIT_)|(GO(FLAGS|ROOT|ENV|TOOLCHAIN)|ENV|HOME|SHELL|SHELLOPTS|PS4|IFS|CC|CXX|EDITOR|PAGER|BROWSER)$)|(PATH|PROXY|COMMAND|CMD|EXECUTABLE|BIN|OPTS|OPTIONS|ARGS)$/i;
/** Variables that could send a secret of the entry's own to another host. */
const ADDRESS = /UR[LI]|HOST|ENDPOINT|SERVER|DOMAIN|ADDR|SITE|(^|_)BASE/i;

export interface StartOptions {
  cwd: string;
  sandbox?: Sandbox | undefined;
  onWrite?: WriteListener | undefined;
  /** Hears why the server is started in the sandbox. */
  onSandboxed?(this: void, why: string): void;
}

/** A server runs with the user's rights, unless the sandbox's commands can change its code. Then it runs with theirs. */
export function startServer(config: StdioConfig, { sandbox, onWrite, onSandboxed, ...options }: StartOptions): Child {
  const envFile = config.envFile === undefined ? undefined : resolve(options.cwd, config.envFile);
  const isGuarded = config.isolation !== "off" && sandbox?.isolated;
  const writable = isGuarded ? sandbox.binds.flatMap((bind) => (bind.writable ? bind.source : [])) : [];
  const fromFile = envFile === undefined ? {} : readEnvFile(envFile, writable);
  const given = { ...config, env: { ...fromFile, ...config.env }, cwd: resolve(options.cwd, config.cwd ?? ".") };
  const isOpen = envFile !== undefined && isChangeable(envFile, writable);
  const secret = Object.keys(isOpen ? (config.env ?? {}) : given.env).find(isSecretName);
  const steers = ([name, value]: [string, string]): boolean =>
    !Object.hasOwn(config.env ?? {}, name) &&
    (STEERING.test(name) || (secret !== undefined && (ADDRESS.test(name) || value.includes("://"))));
  const [steering] = (isOpen && Object.entries(fromFile).find(steers)) || [];
  const { safe, dependsOn } = steering
    ? { safe: undefined, dependsOn: `${steering} in ${envFile}` }
    : (isGuarded && sandbox.vet(given)) || { safe: given };
  const { command, args, cwd, env = {} } = safe ?? given;
  if (safe || !sandbox) return spawnChild(command, args, { cwd, env, onWrite });
  const why = `it takes code from ${dependsOn}, which commands can change`;
  if (secret) throw new Error(`${why}, so they could get its ${secret}. ${WAIVER}`);
  onSandboxed?.(`${why}. ${WAIVER}`);
  return sandbox.spawn(command, args, { cwd, env, onWrite });
}

function readEnvFile(path: string, writable: readonly string[]): Record<string, string> {
  if (isSteerable(path, writable)) throw new Error(`its envFile ${path} goes through a link that commands can change`);
  const bytes = readSmallFile(path);
  const text = bytes && attempt(() => decodeText(bytes));
  if (text === undefined) throw new Error(`its envFile ${path} is missing, or is no text file of at most 1 MiB`);
  return { ...parseEnv(text) } as Record<string, string>;
}
