import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { abortOnOutput, open, python, richPython, value } from "./helpers.ts";

const STUBBORN = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nx = 2\nprint('go')\nsum(range(10**13))";

describe.skipIf(!python)("stopping a cell", () => {
  test("an abort stops every kind of wait, and keeps the state", async () => {
    const { shell } = await open({ abortGraceMs: 40_000 });
    await value(shell, "import asyncio, os, subprocess, threading, time\nasync def spin():\n    while True: pass");
    const waits = [
      "time.sleep(100)",
      "while True: pass",
      "while True: print('flood')",
      "await asyncio.sleep(100)",
      "await asyncio.gather(spin(), asyncio.sleep(100))",
      "asyncio.run(asyncio.sleep(100))",
      "subprocess.run(['sleep', '100'])",
      "os.system('sleep 100')",
      "threading.Event().wait()",
    ];
    for (const [n, wait] of waits.entries()) {
      expect(await abortOnOutput(shell, `x = ${n}\nprint('go')\n${wait}`), wait).toMatchObject({
        ok: false,
        status: "aborted",
        state: "kept",
      });
      expect(await value(shell, "await asyncio.sleep(0)\nx, len(asyncio.all_tasks())")).toBe(`(${n}, 1)`);
    }
  });

  test("a timeout says where the cell was, and lets it clean up", async () => {
    const { shell } = await open();
    await value(shell, "import asyncio\nawait asyncio.sleep(0)");
    const code = "try:\n    await asyncio.sleep(100)\nfinally:\n    await asyncio.sleep(0.1)\n    print('tidy')";
    const result = await shell.exec(code, { timeoutMs: 500 });
    expect(result).toMatchObject({ status: "timeout", stdout: "tidy\n" });
    expect(result.error).toMatch(/line 2[^]*KeyboardInterrupt\nThe cell timed out after 500 ms/);
  });

  test("an abort at any instant hits its own cell and no other", async () => {
    const { shell } = await open({ abortGraceMs: 40_000 });
    await value(shell, "from fairlead.tools import echo\nawait echo()");
    const cells = ["1", "sum(range(9999))", "await echo()", "while True: await echo()", "while True: display(1)"];
    for (let n = 0; n < 60; n++) {
      const stopped = await shell.exec(cells[n % 5]!, { timeoutMs: 1 + (n % 3), checkpoint: n % 2 === 0 });
      expect(stopped.state).toBe("kept");
      expect(await value(shell, `(await echo(n=${n}))['n']`)).toBe(String(n));
    }
  });

  test("a cell that is aborted before its turn never runs", async () => {
    const { shell } = await open();
    const [first, second] = [new AbortController(), new AbortController()];
    const running = shell.exec("import time; time.sleep(100)", { signal: first.signal });
    const waiting = shell.exec("ran = 1", { signal: second.signal });
    second.abort();
    expect(await waiting).toMatchObject({ status: "aborted" });
    first.abort();
    await running;
    expect(await shell.exec("ran = 1", { signal: AbortSignal.abort() })).toMatchObject({ status: "aborted" });
    expect(await value(shell, "'ran' in dir()")).toBe("False");
  });

  test("a kill loses that shell's state alone, and says so", async () => {
    const { kernel, shell } = await open({ abortGraceMs: 100 });
    const other = await kernel.openShell();
    await value(other, "x = 1");
    const result = await abortOnOutput(shell, STUBBORN);
    expect(result).toMatchObject({ status: "aborted", state: "lost", stdout: "go\n" });
    expect(result.error).toContain("state was lost");
    expect(await shell.exec("'x' in dir()")).toMatchObject({ repr: "False", state: "kept" });
    expect(await value(shell, "from fairlead.tools import echo\nawait echo()")).toBe("{}");
    expect(await value(other, "x")).toBe("1");
  });

  test("a death between cells is told by the next", async () => {
    const { kernel, shell } = await open();
    const other = await kernel.openShell();
    const pid = await value(shell, "import os\nos.getpid()");
    await value(other, `import os\nos.kill(${pid}, 9)`);
    await until(async () => !(await other.exec(`os.kill(${pid}, 0)`)).ok);
    // The host hears of it from the process that forks shells, so before a new shell can answer.
    await (await kernel.openShell()).exec("1");
    expect(await shell.exec("1")).toMatchObject({
      ok: true,
      state: "lost",
      background: expect.stringContaining("SIGKILL"),
    });
  });

  test.skipIf(process.platform !== "linux")("the memory limit is an error, and the shell lives", async () => {
    const { shell } = await open({ maxMemoryBytes: 100 * 2 ** 20 });
    for (const code of ["bytearray(2**30)", "hog = []\nwhile True: hog.append(str(len(hog)) * 99)"]) {
      expect(await shell.exec(code)).toMatchObject({
        state: "kept",
        error: expect.stringMatching(/MemoryError\n.*100 MiB/),
      });
    }
    expect(await value(shell, "del hog\nlen(bytearray(2**20))")).toBe("1048576");
  });
});

describe.skipIf(!python)("checkpoints", () => {
  test("a kill, a crash or a lack of memory leaves the shell as it was", async () => {
    const { shell } = await open({ abortGraceMs: 100, maxMemoryBytes: 200 * 2 ** 20 });
    const options = { checkpoint: true };
    await value(shell, "import ctypes, os\nfrom fairlead.tools import echo\nx = (await echo(x=1))['x']", options);
    expect(await abortOnOutput(shell, STUBBORN, options)).toMatchObject({ status: "aborted", state: "rolled_back" });
    for (const [code, cause] of [
      ["ctypes.string_at(0)", "SIGSEGV"],
      ["os._exit(0)", "exit status 0"],
      ["os.killpg(0, 9)", "SIGKILL"],
      ["os.closerange(3, 1024)", "exit status 1"],
      ["bytearray(2**30)", "MemoryError"],
    ] as const) {
      const result = await shell.exec(`x = 2\nprint('before')\n${code}`, options);
      expect(result, code).toMatchObject({ ok: false, state: "rolled_back", stdout: "before\n" });
      expect(result.error).toContain(cause);
      expect(await value(shell, "await echo(x=x)")).toBe("{'x': 1}");
    }
  });

  test("an ordinary error keeps its effects, and an old checkpoint never comes back", async () => {
    const { shell } = await open();
    expect(await shell.exec("import os\nx = 2\n1/0", { checkpoint: true })).toMatchObject({ state: "kept" });
    expect(await value(shell, "x")).toBe("2");
    expect((await shell.exec("os.wait()")).error).toContain("ChildProcessError");
    expect(await shell.exec("os.abort()")).toMatchObject({ state: "lost" });
  });

  test.skipIf(process.platform !== "linux")("file positions and the random state go back too", async () => {
    const { shell } = await open();
    await value(
      shell,
      "import os, random\nrandom.seed(1)\nopen('f', 'w').write('abc')\nf = open('f', 'rb', 0)\nf.read(1)",
    );
    const { stdout } = await shell.exec("print(f.read(1), random.random())\nos.abort()", { checkpoint: true });
    expect(stdout).toMatch(/^b'b' 0\./);
    expect((await shell.exec("print(f.read(1), random.random())")).stdout).toBe(stdout);
  });

  test("a field, and no wording, tells that a cell was not run for lack of a checkpoint", async () => {
    const { shell } = await open();
    const options = { checkpoint: true };
    const limit = "import os, resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))";
    const leak = await shell.exec(`${limit}\nleaked = []\nwhile True: leaked.append(open(os.devnull))`, options);
    expect(leak.status).toBe("error");
    expect(leak).not.toHaveProperty("checkpointFailed");
    expect(await shell.exec("ran = True", options)).toMatchObject({ status: "error", checkpointFailed: true });
    expect(await value(shell, "leaked.clear()\n'ran' in globals()")).toBe("False");
  });

  test("a checkpoint holds no pipe open", async () => {
    const { shell } = await open();
    await value(shell, "from subprocess import *\ncat = Popen('cat', stdin=PIPE, stdout=PIPE)");
    expect(await value(shell, "cat.communicate(b'hi')[0]", { checkpoint: true })).toBe("b'hi'");
  });
});

describe.skipIf(!python)("forks", () => {
  test("a branch has the state, goes its own way and outlives its parent", async () => {
    const { shell } = await open();
    await value(
      shell,
      "import random\nfrom fairlead.tools import echo\nitems = [await echo()]\nown = random.Random(1)",
    );
    const branch = await shell.fork();
    expect(await value(branch, "items.append(await echo(b=1))\nitems")).toBe("[{}, {'b': 1}]");
    expect(await value(shell, "items")).toBe("[{}]");
    for (const draw of ["random.random()", "own.random()"]) {
      expect(await value(branch, draw)).not.toBe(await value(shell, draw));
    }
    await shell.close();
    expect(await (await branch.fork()).exec("print(len(items))")).toMatchObject({ stdout: "2\n" });
  });

  test("text that a file had buffered is written once", async () => {
    const { kernel, shell } = await open();
    await value(shell, "f = open('log', 'a')\nf.write('one ')");
    const branch = await shell.fork();
    await value(branch, "f.write('two')");
    await Promise.all([shell.close(), branch.close()]);
    expect(await value(await kernel.openShell(), "open('log').read()")).toBe("'one two'");
  });

  test.for([python, richPython ?? python])("a tool can fork the shell that is waiting for it (%#)", async (python) => {
    const { kernel, shell } = await open({ python });
    kernel.setTools([
      {
        name: "subagent",
        description: "",
        inputSchema: { type: "object" },
        async execute({ code }, context) {
          await using branch = await context.shell.fork();
          expect(await abortOnOutput(branch, "print(1)\nwhile True: pass")).toMatchObject({ state: "kept" });
          return await value(branch, String(code), { checkpoint: true });
        },
      },
    ]);
    const code =
      "from fairlead.tools import subagent\nx = 5\nawait subagent(code='x += 1; await subagent(code=\"x\")'), x";
    expect(await value(shell, code, { checkpoint: true })).toBe(`("'6'", 5)`);
    const busy = `import asyncio, os, time
task = asyncio.create_task(subagent(code="await asyncio.sleep(0); os.mkdir('forked')"))
await asyncio.sleep(0)
while not os.path.exists('forked'): time.sleep(0.01)
await task`;
    expect(await value(shell, busy)).toBe("''");
  });
});
