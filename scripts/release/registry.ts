import { once as onceEvent } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { once } from "../../packages/launcher/src/once.mjs";
import { runQuietly, SetupError } from "../../packages/launcher/src/processes.mjs";
import { spawnTethered } from "../../packages/launcher/src/tether.mjs";
import { root } from "../lib/toolchain.mjs";

const VERDACCIO = "verdaccio@6.10.4";
const SERVER = `
  const app = await require("verdaccio").runServer(JSON.parse(process.argv[1]));
  const server = app.listen(0, "127.0.0.1", () => process.send(server.address().port));`;

/** A new, empty verdaccio on loopback. It has no uplink, and takes only our scope. */
export async function startRegistry(folder: string): Promise<{ url: string; close(): Promise<void> }> {
  const home = await installVerdaccio();
  mkdirSync(folder, { recursive: true });
  const config = {
    self_path: folder,
    configPath: join(folder, "config.yaml"),
    storage: join(folder, "storage"),
    uplinks: {},
    packages: { "@fairlead/*": { access: "$all", publish: "$all" } },
    web: { enable: false },
    log: { type: "stdout", level: "error" },
  };
  const args = ["-e", `(async () => {${SERVER}})()`, JSON.stringify(config)];
  const child = spawnTethered(process.execPath, args, { cwd: home, env: {}, stdio: ["ignore", "ignore", 2, "ipc"] });
  const exited = onceEvent(child, "exit");
  const [message] = (await Promise.race([onceEvent(child, "message"), exited.then(() => [])])) as unknown[];
  const { data: port } = z.int().safeParse(message);
  if (!port) throw new SetupError("verdaccio did not start");
  return {
    url: `http://127.0.0.1:${port}/`,
    async close() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Apart from the workspace, which would otherwise fetch it for every `npm start`. */
async function installVerdaccio(): Promise<string> {
  const home = join(root, ".toolchain/verdaccio");
  await once(`${home}.stamp`, VERDACCIO, async () => {
    rmSync(home, { recursive: true, force: true });
    mkdirSync(home);
    writeFileSync(join(home, "package.json"), "{}");
    writeFileSync(join(home, "pnpm-workspace.yaml"), "ignoreScripts: true\nminimumReleaseAge: 0\n");
    await runQuietly("pnpm", ["add", VERDACCIO], { cwd: home, env: process.env });
  });
  return home;
}
