// A command line in the user's settings, such as a hook's, may spell out a credential. So the program gets a stand-in, which
// asks the host to run the real one as another child of the sandbox, whose processes the program's commands cannot see.
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Child, Sandbox, SandboxSpawnOptions } from "@fairlead/sandbox";
import { quoted } from "./hook-server.ts";
import { expand, type UserCommand } from "./settings-files.ts";

const FOLDER = "stand-ins";
/** What the programs tell a hook or a plugin. No other variable is handed on, since `BASH_ENV` and its like run code. */
const TOLD = /^((?:CLAUDE|CODEX|PLUGIN)_\w+)=(.*)$/gs;
/** The program puts a value in for such a word, as opencode does for `$FILE`. */
const PLACEHOLDER = /^\$[A-Z_]+$/;
const SEPARATOR = "\x1f";

/** The streams go through named pipes, so the host holds none of their data. Once open they lose their names, or a search would read them. */
const standInScript = (client: string): string => `#!/usr/bin/env bash
${client}
pipes=$(mktemp -d) && mkfifo "$pipes"/{0,1,2} && exec 4<&0 || exit 127
cat 2>/dev/null <&4 >"$pipes/0" & input=$!
cat "$pipes/1" & output=$!
cat "$pipes/2" >&2 & errors=$!
trap 'kill $input $output $errors 2>/dev/null; rm -rf "$pipes"' EXIT
fields=("\${0##*/}" "$pipes" "$PWD" $# "$@")
for name in \${!CLAUDE_*} \${!CODEX_*} \${!PLUGIN_*}; do fields+=("$name=\${!name}"); done
printf -v body '%s\\037' "\${fields[@]}"
ask command "$body" || exit 127
wait $output $errors
exit "$answer"
`;

export class UserCommands {
  readonly #commands = new Map<string, UserCommand>();
  readonly #state: string;

  /** `state` is the program's folder, as it sees that. */
  constructor(state: string) {
    this.#state = state;
  }

  /** Gives the words to run in its place. Equal commands get equal ones, since a program runs those only once. */
  standIn(command: UserCommand): [string, ...string[]] {
    const key = JSON.stringify(command);
    const number = [...this.#commands.set(key, command).keys()].indexOf(key);
    const placeholders = Array.isArray(command.line) ? command.line.filter((word) => PLACEHOLDER.test(word)) : [];
    return [join(this.#state, FOLDER, String(number)), ...placeholders];
  }

  addTo(stateOnHost: string, client: string): void {
    if (this.#commands.size === 0) return;
    mkdirSync(join(stateOnHost, FOLDER));
    writeFileSync(join(stateOnHost, FOLDER, "ask"), standInScript(client), { mode: 0o700 });
    for (let number = 0; number < this.#commands.size; number++)
      symlinkSync("ask", join(stateOnHost, FOLDER, String(number)));
  }

  /** Starts what a stand-in has asked for. The child outlives `status` for as long as the command has left anything running. */
  start(request: string, sandbox: Sandbox, options: SandboxSpawnOptions): { child: Child; status: Promise<number> } {
    const [number, pipes = "", cwd = "", count, ...rest] = request.split(SEPARATOR);
    const { line, env } = [...this.#commands.values()][Number(number)] ?? {};
    if (line === undefined) throw new Error("There is no such command");
    const args = rest.splice(0, Number(count));
    const told = Object.fromEntries(
      rest.flatMap((text) => [...text.matchAll(TOLD)]).map(([, name = "", value = ""]) => [name, value] as const),
    );
    const known: Record<string, string> = { ...sandbox.variables, ...told };
    const own = Object.entries(env ?? {}).map(([name, text]) => [name, expand(text, known)]);
    const words = Array.isArray(line)
      ? line.map((word) => (PLACEHOLDER.test(word) && args.shift()) || expand(word, known))
      : ["bash", "--norc", "-c", line, "bash"];
    const exports = [...Object.entries(told), ...own].map((pair) => `export ${quoted(pair.join("="))};`);
    const streams = ["<", ">", "2>"].map((sign, at) => sign + quoted(`${pipes}/${at}`));
    // All of it is read inside: a variable of the spawn's would reach the programs that set the sandbox up.
    const child = sandbox.spawn("bash", ["--norc", "-s"], { ...options, stdio: ["pipe", "pipe", "ignore"] });
    child.stdin.end(`(rm -rf ${quoted(pipes)}; ${exports.join(" ")} cd ${quoted(cwd)} && exec ${[...words, ...args].map(quoted).join(" ")}) ${streams.join(" ")}
echo $?
while kill -0 -1; do sleep 1; done`);
    const printed = once(child.stdout, "data").then(([text]) => Number(String(text)));
    const cutOff = once(child.stdout, "end").then(() => Promise.reject(new Error("The command was stopped")));
    return { child, status: Promise.race([printed, cutOff]) };
  }
}
