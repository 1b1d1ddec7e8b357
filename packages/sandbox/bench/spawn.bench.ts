// Time from spawn to exit of `true`, against `child_process.spawn` and against bubblewrap with one mount of everything.
// Contenders take turns, and medians are compared. The probe, which runs once a process, is left out.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { race, report, scratchDir } from "@fairlead/bench";
import { createSandbox } from "../dist/index.js";

const workspace = scratchDir();
const plain = await createSandbox({ workspace, isolation: "off" });
const isolated = await createSandbox({ workspace, isolation: "required" });

async function finish(ending: Promise<unknown>): Promise<void> {
  await ending;
}

const ms = await race({
  bare: () => finish(once(spawn("true"), "exit")),
  plain: () => finish(plain.spawn("true").exited),
  bubblewrap: () => finish(once(spawn("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]), "exit")),
  isolated: () => finish(isolated.spawn("true").exited),
  async create() {
    const start = performance.now();
    const sandbox = await createSandbox({ workspace });
    const elapsed = performance.now() - start;
    await sandbox.close();
    return elapsed;
  },
});
await Promise.all([plain.close(), isolated.close()]);

report({
  work: "Spawn without isolation, against a bare spawn",
  value: ms.plain / ms.bare,
  detail: { ours: ms.plain, bare: ms.bare },
});
report({
  work: "Isolated spawn, against bubblewrap with one mount",
  value: ms.isolated / ms.bubblewrap,
  detail: { ours: ms.isolated, bubblewrap: ms.bubblewrap },
});
report({
  work: "Create a sandbox, against a bare spawn",
  value: ms.create / ms.bare,
  detail: { ours: ms.create, bare: ms.bare },
});
