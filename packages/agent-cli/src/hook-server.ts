// The way from the sandbox to the host, for the program's hooks and for the stand-ins of the user's commands. A program
// posts to it by itself if it can. Otherwise a few lines of bash do, since Node would take ten times as long.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { isSameSecret } from "@fairlead/internals";

const MAX_EVENT_BYTES = 32 * 2 ** 20;
const MAX_CONNECTIONS = 128;

/** By path. Each takes a body, and gives the answer. If it rejects, the request fails. `gone` says that the asker has left. */
type Routes = Record<"hook" | "command", (body: string, gone: AbortSignal) => Promise<unknown>>;

export interface HookServer {
  port: number;
  /** A request has it as its header `authorization`. */
  token: string;
  /** Defines `ask PATH BODY` in bash, which sets `answer` or fails. */
  client: string;
  /** It prints the host's answer. Without one it exits with 2, which makes the program block the call. */
  script: string;
  close(): Promise<void>;
}

/** The shell command for a hook whose script is at `path`. Starting processes is most of its cost, so it starts none that it can spare. */
export function hookCommand(path: string): string {
  const file = quoted(path);
  return `test -r ${file} || exit 2; test -n "$BASH" && . ${file}; exec bash ${file}`;
}

export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export async function serveHooks(routes: Routes): Promise<HookServer> {
  const token = randomBytes(16).toString("hex");
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization = "", "content-length": length } = request.headers;
    if (!isSameSecret(authorization, token) || !(Number(length) <= MAX_EVENT_BYTES)) throw new Error("Refused");
    const gone = new AbortController();
    response.once("close", () => response.writableEnded || gone.abort());
    const answer = await routes[request.url === "/command" ? "command" : "hook"](await readAll(request), gone.signal);
    response.setHeader("content-type", "application/json").end(`${JSON.stringify(answer)}\n`);
  }
  // An import would load all that the module can give, which takes longer than the rest of this package.
  const { createServer } = process.getBuiltinModule("node:http");
  // An idle connection stays, since one that closed under a request would block a call.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.unref().address() as AddressInfo;
  const client = `ask() {
  local LC_ALL=C
  exec 3<>/dev/tcp/127.0.0.1/${port} &&
    printf 'POST /%s HTTP/1.0\\r\\nauthorization: ${token}\\r\\ncontent-length: %s\\r\\n\\r\\n%s' "$1" "\${#2}" "$2" >&3 &&
    read -r _ answer _ <&3 && [ "$answer" = 200 ] || return
  while read -r answer <&3 && [ "$answer" != $'\\r' ]; do :; done
  IFS= read -r answer <&3
}`;
  return {
    port,
    token,
    client,
    // In its POSIX mode, bash exits with 1 when it cannot connect.
    script: `trap 'echo "Fairlead did not answer, so nothing may run" >&2; exit 2' EXIT
trap 'exit 2' HUP INT PIPE TERM
${client}
if ((BASH_VERSINFO > 3)); then LC_ALL=C read -rN ${MAX_EVENT_BYTES + 1} event; else event=$(cat); fi
ask hook "$event" && printf %s "$answer" && trap - EXIT && exit
exit 2
`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
