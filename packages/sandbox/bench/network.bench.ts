// What the network costs. Contenders take turns, and medians are compared.
// - `sh -c true` with an allowlist, against @anthropic-ai/sandbox-runtime (bench/install.sh). Both are set up beforehand,
//   and the peer's time includes wrapping the command, as ours does.
// - curl's own time for 200 MB from a loopback server in another process, against curl outside the sandbox. A secret's
//   host costs more, since its reply is searched; a published port is measured from outside.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { race, report, scratchDir } from "@fairlead/bench";
import { createSandbox, type Sandbox, spawnChild } from "../dist/index.js";

const SERVER = `
  const block = Buffer.alloc(1e6);
  http.createServer((_, response) => {
    response.setHeader("content-length", 200e6);
    stream.Readable.from(Array(200).fill(block)).pipe(response);
  }).listen(0, "127.0.0.1", function () { console.log(this.address().port) })`;
const root = resolve(import.meta.dirname, "../../..");
const peerPath = join(root, ".toolchain/sandbox-runtime/node_modules/@anthropic-ai/sandbox-runtime/dist/index.js");

interface Peer {
  initialize(settings: object): Promise<void>;
  wrapWithSandbox(command: string): Promise<string>;
  cleanupAfterCommand(): void;
  reset(): Promise<void>;
}

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
const workspace = scratchDir();
execFileSync("git", ["init", "-q"], { cwd: workspace });
process.chdir(workspace);
const server = spawnChild(process.execPath, ["-e", SERVER]);
const port = Number(String(await once(server.stdout, "data")));
const narrow = await createSandbox({
  workspace,
  isolation: "required",
  allowHosts: [`files.test:${port}`, `127.0.0.1:${port}`],
  resolveHost: async () => ["127.0.0.1"],
});

const guarded = await createSandbox({ workspace, secrets: [`TOKEN=127.0.0.1:${port}`], env: { TOKEN: "dummy-token" } });
const spare = createServer().listen(0, "127.0.0.1");
await once(spare, "listening");
const published = (spare.address() as AddressInfo).port;
await once(spare.close(), "close");
const publishing = await createSandbox({ workspace, publish: [published] });
await once(
  publishing.spawn(process.execPath, ["-e", SERVER.replace("listen(0", `listen(${published}`)]).stdout,
  "data",
);

const nothing = (sandbox: Sandbox) => async (): Promise<void> => {
  if ((await sandbox.spawn("sh", ["-c", "true"]).exited).code !== 0) throw new Error("The command failed");
};

async function download(start: Sandbox["spawn"], host: string, ...flags: string[]): Promise<number> {
  const format = "%{size_download} %{time_total}";
  const child = start("curl", [
    "-s",
    "-o",
    "/dev/null",
    "-w",
    format,
    ...flags,
    `http://${host.includes(":") ? host : `${host}:${port}`}/`,
  ]);
  const [size, seconds = 0] = (await text(child.stdout)).split(" ").map(Number);
  if (size !== 200e6) throw new Error(`Only ${size} bytes came from ${host}`);
  return seconds * 1000;
}

if (existsSync(peerPath)) {
  const { SandboxManager: peer } = (await import(peerPath)) as { SandboxManager: Peer };
  await peer.initialize({
    network: { allowedDomains: ["files.test"], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [workspace], denyWrite: [] },
  });
  const ms = await race({
    ours: nothing(narrow),
    async peer() {
      const child = spawn(await peer.wrapWithSandbox("true"), { shell: true });
      await once(child, "exit");
      peer.cleanupAfterCommand();
      if (child.exitCode !== 0) throw new Error("The peer's command failed");
    },
  });
  await peer.reset();
  const work = "A command with an allowlist, against sandbox-runtime";
  report({ work, value: ms.ours / ms.peer, atMost: 0.4, detail: ms });
} else console.error("Run packages/sandbox/bench/install.sh to measure against sandbox-runtime");

const inside: Sandbox["spawn"] = (command, args) => narrow.spawn(command, args);
const { direct, ...ways } = await race({
  direct: () => download(spawnChild, "127.0.0.1"),
  "a tunnel of the proxy": () => download(inside, "files.test", "--proxytunnel"),
  "the proxy as plain HTTP": () => download(inside, "files.test"),
});
for (const [way, ours] of Object.entries(ways))
  report({ work: `200 MB through ${way}, against direct`, value: ours / direct, atMost: 2, detail: { ours, direct } });

const { direct: bare, ...newer } = await race({
  direct: () => download(spawnChild, "127.0.0.1"),
  "a secret's host": () => download((command, args) => guarded.spawn(command, args), "127.0.0.1"),
  "a published port": () => download(spawnChild, `127.0.0.1:${published}`),
});
for (const [way, ours] of Object.entries(newer))
  report({ work: `200 MB through ${way}, against direct`, value: ours / bare, detail: { ours, direct: bare } });

await Promise.all([narrow.close(), guarded.close(), publishing.close({ graceMs: 0 }), server.stop({ graceMs: 0 })]);
