// The kernel beside ipykernel, on the same interpreter (.toolchain/python, which .ci/tools/python.sh installs).
// Contenders take turns and medians are compared. Ours is timed in Node around the public API, under the default
// isolation, and a cold start includes the sandbox's. ipykernel is timed inside a running Python client, so it pays
// neither for that client's start nor for the pipe to it. Memory is the PSS of every process that the kernel adds,
// against the ipykernel process alone, each taken while the other is running too.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { childrenOf, megabytesOf, race, report, scratchDir } from "@fairlead/bench";
import { type ExecOptions, type Shell, startKernel } from "../src/index.ts";

const python = resolve(import.meta.dirname, "../../../.toolchain/python/bin/python");
if (!existsSync(python)) {
  console.log("| Skipped: run `bash .ci/tools/python.sh` to install ipykernel | | | |");
  process.exit();
}
const cwd = scratchDir();
const FEW = { rounds: 3, warmups: 0 };

const peer = spawn(python, [join(import.meta.dirname, "jupyter_peer.py")], {
  cwd,
  env: { PATH: process.env.PATH, HOME: cwd },
  stdio: ["pipe", "pipe", "ignore"],
});
const answers = createInterface({ input: peer.stdout })[Symbol.asyncIterator]();

async function jupyter(...request: (string | number)[]): Promise<number> {
  peer.stdin.write(`${JSON.stringify(request)}\n`);
  const answer = await answers.next();
  assert(!answer.done, "The ipykernel client failed");
  return Number(answer.value);
}

async function run(on: Shell, code: string, options?: ExecOptions): Promise<string> {
  const { error, repr } = await on.exec(code, options);
  assert.equal(error, "");
  return repr;
}

async function perCell(count: number): Promise<number> {
  const start = performance.now();
  for (let index = 0; index < count; index++) assert.equal(await run(shell, "1 + 1"), "2");
  return (performance.now() - start) / count;
}

async function timeToFirstResult(open: () => Promise<Shell>, code: string): Promise<number> {
  const start = performance.now();
  const opened = await open();
  await run(opened, code);
  const elapsed = performance.now() - start;
  await opened.close();
  return elapsed;
}

const kernel = await startKernel({ python, cwd });
const shell = await kernel.openShell();
await run(shell, "1 + 1");
await jupyter("cells", "1 + 1", 1);

if (process.platform === "linux") {
  const added = childrenOf(process.pid).filter((pid) => pid !== peer.pid);
  const ours = added.reduce((sum, pid) => sum + megabytesOf(pid), 0);
  const theirs = megabytesOf(await jupyter("pid"));
  const detail = `ours ${ours.toFixed(1)} MiB, ipykernel ${theirs.toFixed(1)} MiB`;
  report({ work: "Idle memory with one shell, as a share of ipykernel's", value: ours / theirs, atMost: 0.5, detail });
}

const cold = await race(
  {
    async ours() {
      const start = performance.now();
      const fresh = await startKernel({ python, cwd });
      await run(await fresh.openShell(), "1 + 1");
      const elapsed = performance.now() - start;
      await fresh.close();
      return elapsed;
    },
    ipykernel: () => jupyter("cold", "1 + 1"),
  },
  { rounds: 5, warmups: 0 },
);
report({ work: "Cold start to first result, speed-up", value: cold.ipykernel / cold.ours, atLeast: 5, detail: cold });

const { ours, ipykernel } = await race(
  {
    ours: () => perCell(1000),
    ipykernel: () => jupyter("cells", "1 + 1", 40),
  },
  { rounds: 9, warmups: 3 },
);
report({ work: "Trivial cell, speed-up", value: ipykernel / ours, atLeast: 20, detail: { ours, ipykernel } });

const flood = (lines: number): string => `line = 'x' * 99\nfor _ in range(${lines}): print(line)`;
async function streamLines(lines: number): Promise<void> {
  let characters = 0;
  await run(shell, flood(lines), {
    onEvent(event) {
      if (event.type === "stdout") characters += event.text.length;
    },
  });
  assert.equal(characters, lines * 100);
}
const printed = await race(
  {
    ours: () => streamLines(5e5),
    ipykernel: () => jupyter("cells", flood(5e5), 1),
    // The floor for output that survives a crash: one system call a line.
    "line-buffered script to /dev/null"() {
      const code = `import sys\nsys.stdout.reconfigure(line_buffering=True)\n${flood(5e5)}`;
      execFileSync(python, ["-E", "-c", code], { stdio: "ignore" });
    },
  },
  FEW,
);
report({ work: "50 MB as 500k lines, speed-up", value: printed.ipykernel / printed.ours, atLeast: 5, detail: printed });

peer.stdin.end();
await once(peer, "exit");

await run(shell, "import numpy, pickle, time\ndata = numpy.ones(2**27)");
const PICKLE = "t = time.perf_counter()\npickle.loads(pickle.dumps(data))\n(time.perf_counter() - t) * 1000";
const forked = await race(
  {
    fork: () => timeToFirstResult(() => shell.fork(), "data[-1]"),
    pickle: async () => Number(await run(shell, PICKLE)),
  },
  FEW,
);
report({
  work: "Fork holding a 1 GiB array, speed-up",
  value: forked.pickle / forked.fork,
  atLeast: 100,
  detail: forked,
});
await kernel.close();

const IMPORTS = "import numpy, pandas";
const preloaded = await startKernel({ python, cwd, preload: ["numpy", "pandas"] });
const opened = await race(
  {
    ours: () => timeToFirstResult(() => preloaded.openShell(), IMPORTS),
    spawn: () => void execFileSync(python, ["-c", `${IMPORTS}, os; os._exit(0)`]),
  },
  { rounds: 11, warmups: 1 },
);
report({
  work: "New shell with numpy and pandas, speed-up",
  value: opened.spawn / opened.ours,
  atLeast: 25,
  detail: opened,
});
await preloaded.close();
