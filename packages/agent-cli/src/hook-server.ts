// The way from the program's hooks to the host. The hook is a few lines of bash, since Node would take ten times as long.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { isSameSecret } from "@fairlead/internals";

const MAX_EVENT_BYTES = 32 * 2 ** 20;
const MAX_CONNECTIONS = 128;

export interface HookServer {
  port: number;
  /** It prints the host's answer. Without one it exits with 2, which makes the program block the call. */
  script: string;
  close(): Promise<void>;
}

/** The shell command for a hook whose script is at `path`. Starting processes is most of its cost, so it starts none that it can spare. */
export function hookCommand(path: string): string {
  const file = `'${path.replaceAll("'", "'\\''")}'`;
  return `test -r ${file} || exit 2; test -n "$BASH" && . ${file}; exec bash ${file}`;
}

/** `answer` takes an event's JSON, and gives what the hook is to print. If it rejects, the hook fails. */
export async function serveHooks(answer: (json: string) => Promise<object>): Promise<HookServer> {
  const token = randomBytes(16).toString("hex");
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    socket.on("data", (chunk: Buffer) => {
      if ((bytes += chunk.length) > MAX_EVENT_BYTES) return void socket.destroy();
      chunks.push(chunk);
      // JSON holds no zero byte, so one ends the event.
      if (chunk.at(-1) !== 0) return;
      const text = Buffer.concat(chunks.splice(0)).toString();
      if (!isSameSecret(text.slice(-token.length - 1, -1), token)) return void socket.destroy();
      answer(text.slice(0, -token.length - 1)).then(
        (output) => socket.end(`${JSON.stringify(output)}\n`),
        () => socket.destroy(),
      );
    });
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.unref().address() as AddressInfo;
  return {
    port,
    // Any other status lets the call run. In its POSIX mode, bash exits with 1 when it cannot connect.
    script: `trap 'echo "Fairlead did not answer, so nothing may run" >&2; exit 2' EXIT
trap 'exit 2' HUP INT PIPE TERM
send() { if ((BASH_VERSINFO > 3)); then local LC_ALL=C; read -rN ${MAX_EVENT_BYTES + 1} event; printf %s "$event"; else cat; fi; printf '${token}\\0'; }
exec 3<>/dev/tcp/127.0.0.1/${port} && send >&3 && IFS= read -r answer <&3 && printf '%s' "$answer" && trap - EXIT && exit
exit 2
`,
    async close() {
      const closed = once(server.close(), "close");
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
