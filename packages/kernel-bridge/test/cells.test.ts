import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { captureWarnings, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { barePython, open, python, value } from "./helpers.ts";

describe.skipIf(!python)("cells", () => {
  test("state persists, the last expression is the value, and shells are apart", async () => {
    const { kernel, shell } = await open();
    expect(await shell.exec("x = 20\nprint('hi')\nx + 1")).toMatchObject({
      ok: true,
      stdout: "hi\n",
      stderr: "",
      repr: "21",
      error: "",
      displays: [],
    });
    expect(await value(shell, "_ * 2")).toBe("42");
    for (const silent of ["", "# note", "None", "x;", "'é'; (x\n) ; # quiet", "y = x"])
      expect(await value(shell, silent)).toBe("");
    expect(await value(shell, "x # loud;")).toBe("20");
    expect((await (await kernel.openShell()).exec("x")).error).toContain("NameError");
    const queued = await Promise.all([1, 2, 3].map(() => value(shell, "x += 1\nx")));
    expect(queued).toEqual(["21", "22", "23"]);
  });

  test("the README's example prints what it says", () => {
    const root = join(import.meta.dirname, "..");
    const example = /```ts\n([^]*?)```/.exec(readFileSync(join(root, "README.md"), "utf8"))![1]!;
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", example], {
      cwd: root,
      encoding: "utf8",
    });
    expect(printed.trim().split("\n")).toEqual([...example.matchAll(/; \/\/ (.*)/g)].map((match) => match[1]));
  });

  test("a traceback has the cells' lines and none of the kernel's", async () => {
    const { shell } = await open();
    await value(shell, "import asyncio\nasync def f():\n    await asyncio.sleep(0)\n    raise KeyError('k')");
    const { error } = await shell.exec("try:\n    await f()\nexcept KeyError as e:\n    raise ValueError('v') from e");
    expect(error).toContain("File \"<cell 1>\", line 4, in f\n    raise KeyError('k')");
    expect(error).toMatch(/ValueError: v$/);
    expect(error).not.toMatch(/\.py"/);
    const syntax = await shell.exec("print('old')\ndef f(:");
    expect(syntax).toMatchObject({
      ok: false,
      stdout: "",
      error: expect.stringMatching(/^ {2}File "<cell 3>", line 2/),
    });
  });

  test("what would end or stall a script is an error, and the shell lives", async () => {
    const { shell } = await open();
    await value(shell, "import os, sys\nx = 1");
    for (const [code, expected] of [
      ["input('name? ')", "no keyboard"],
      ["sys.exit(3)", "SystemExit: 3"],
      ["exit()", "SystemExit"],
      ["import asyncio\nawait asyncio.sleep(0)\nsys.exit(4)", "SystemExit: 4"],
      ["await asyncio.sleep(0)\nraise asyncio.CancelledError", "CancelledError"],
      ["def f(): f()\nf()", "RecursionError"],
      ["class A:\n    def __repr__(self): raise OSError('bad repr')\nA()", "bad repr"],
      ["class E(Exception):\n    def __str__(self): raise TypeError\nraise E", "E"],
      ["os.write(3, b'{}')", "Bad file descriptor"],
      ["'\0'", "null bytes"],
      ["sys.stdout.close(); os.close(2); print(1)", "closed file"],
    ] as const) {
      expect(await shell.exec(code), code).toMatchObject({ state: "kept", error: expect.stringContaining(expected) });
    }
    expect(await shell.exec("print(x); print(x, file=sys.stderr)")).toMatchObject({ stdout: "1\n", stderr: "1\n" });
  });

  test("asyncio works as in a script and as in a notebook", async () => {
    const { shell, cwd } = await open();
    await value(shell, "import asyncio, os\nasync def main():\n    await asyncio.sleep(0)\n    return 7");
    expect(await value(shell, "asyncio.run(main())")).toBe("7");
    expect(await value(shell, "await main() + asyncio.run(main()) + await main()")).toBe("21");
    expect((await shell.exec("main()")).stderr).toContain("Put `await` before");
    const later =
      "async def later():\n    while not os.path.exists('go'): await asyncio.sleep(0.01)\n    os.mkdir('went')";
    await value(shell, `${later}\n    return 5\ntask = asyncio.create_task(later())`);
    writeFileSync(join(cwd, "go"), "");
    await until(async () => (await value(shell, "os.path.exists('went')")) === "True");
    expect(await value(shell, "await task")).toBe("5");
  });

  test("modules in the working folder import, and cannot break the kernel", async () => {
    const { shell, cwd } = await open();
    writeFileSync(join(cwd, "mine.py"), "answer = 42");
    for (const name of ["json", "traceback", "fairlead", "inspect", "asyncio"])
      writeFileSync(join(cwd, `${name}.py`), "raise SystemExit");
    expect(await value(shell, "import mine\nmine.answer")).toBe("42");
    expect((await shell.exec("1/0")).error).toContain("ZeroDivisionError");
    expect(await value(shell, "import fairlead\nawait fairlead.tools.echo(x=1)")).toBe("{'x': 1}");
  });

  test("settings in context variables outlast a cell that awaits", async () => {
    const { shell } = await open();
    await value(shell, "import asyncio, decimal\nawait asyncio.sleep(0)\ndecimal.getcontext().prec = 3");
    expect(await value(shell, "decimal.Decimal(1) / 3")).toBe("Decimal('0.333')");
    await shell.exec("decimal.setcontext(decimal.Context(prec=2))\nawait asyncio.sleep(0)\n1/0");
    expect(await value(shell, "decimal.Decimal(1) / 3")).toBe("Decimal('0.33')");
  });

  test("after a rollback, an open file goes on behind what the failed cell wrote", async () => {
    const { shell, cwd } = await open();
    await value(shell, "import os\nlog = open('log', 'w')\nlog.write('one\\n')");
    await shell.exec("print('second', file=log, flush=True)\nos.abort()", { checkpoint: true });
    await value(shell, "log.write('3\\n')\nlog.close()");
    expect(readFileSync(join(cwd, "log"), "utf8")).toBe("one\nsecond\n3\n");
  });

  test("a cell that fails while output is redirected silences no later one", async () => {
    const { shell } = await open();
    await shell.exec("import io, sys\nsys.stdout = sys.stderr = io.StringIO()\n1/0");
    expect(await shell.exec("print(1); print(2, file=sys.stderr)")).toMatchObject({ stdout: "1\n", stderr: "2\n" });
    await shell.exec("sys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(3)\n1/0");
    expect((await shell.exec("print(4)")).stdout).toBe("4\n");
  });

  test("a forked pool maps a cell's function, and a spawned one says why it cannot", async () => {
    const { shell } = await open();
    await value(shell, "import multiprocessing as mp, os\ndef square(n): return n * n");
    expect(await value(shell, "with mp.Pool(2) as pool: r = pool.map(square, [2, 3])\nr")).toBe("[4, 9]");
    const spawned = await shell.exec("with mp.get_context('spawn').Pool(1) as pool: pool.map(square, [2])");
    expect(spawned.error).toContain("'square' was defined in a cell");
    expect(await value(shell, "pid = os.fork()\nos.waitpid(pid, 0)[1] if pid else 'child'")).toBe("0");
  });

  test.skipIf(!barePython)("without IPython, a magic says what to install", async () => {
    const { shell } = await open({ python: barePython });
    for (const code of ["%time 1", "!ls", "len?", "files = !ls", "%%bash\necho 'it"]) {
      expect((await shell.exec(code)).error, code).toContain("pip install ipython");
    }
    expect((await shell.exec("x = (5\n  % 2)\ndef f(:")).error).toContain("SyntaxError");
  });
});

describe.skipIf(!python)("output", () => {
  test("threads, children and C code print into the cell, in order", async () => {
    const { shell } = await open();
    await value(
      shell,
      "import concurrent.futures as cf, ctypes, os, subprocess\npool = cf.ThreadPoolExecutor(1)\npool.submit(int)",
    );
    const { stdout, stderr } = await shell.exec(`
print('a')
pool.submit(print, 'b').result()
subprocess.run(['echo', 'c'])
ctypes.CDLL(None).puts(b'd')
os.system('echo e > /dev/stderr')
print('\\ud800 é', end='')`);
    expect({ stdout, stderr }).toEqual({ stdout: "a\nb\nc\nd\n\\ud800 é", stderr: "e\n" });
  });

  test("it streams while the cell runs, with whole characters", async () => {
    const { shell, cwd } = await open();
    let streamed = "";
    const wait = "while not os.path.exists('go'): time.sleep(0.01)";
    const running = shell.exec(`import os, time\nos.write(1, b'a\\xc3')\n${wait}\nos.write(1, b'\\xa9')`, {
      onEvent: (event) => (streamed += event.type === "stdout" ? event.text : ""),
    });
    await until(() => streamed === "a");
    writeFileSync(join(cwd, "go"), "");
    expect([(await running).stdout, streamed]).toEqual(["aé", "aé"]);
  });

  test("each of many cells gets exactly its own", async () => {
    const { shell } = await open();
    for (let n = 0; n < 200; n++) {
      expect((await shell.exec(`print('${n % 10}' * ${n * 997}, end='')`)).stdout).toBe(String(n % 10).repeat(n * 997));
    }
  });

  test("what an earlier cell's thread prints is background", async () => {
    const { shell } = await open();
    await value(
      shell,
      "import threading as t\ngo = t.Event()\nold = t.Thread(target=lambda: (go.wait(), print('old')))\nold.start()",
    );
    expect(await shell.exec("go.set(); old.join(); print('new')")).toMatchObject({
      stdout: "new\n",
      background: "old\n",
    });
  });

  test("so is what an earlier cell's task prints, even after a flood", async () => {
    const { shell } = await open();
    const task = "async def old():\n    await go.wait()\n    print('old')\ntask = asyncio.create_task(old())";
    await value(shell, `import asyncio\ngo = asyncio.Event()\n${task}`);
    const code =
      "async def new(): print('new')\nfor _ in range(6000): print()\ngo.set()\nawait asyncio.gather(task, new());";
    expect(await shell.exec(code)).toMatchObject({ stdout: `${"\n".repeat(6000)}new\n`, background: "old\n" });
  });

  test.for([
    ["subprocess.Popen(script, shell=True)", false],
    ["subprocess.Popen(script, shell=True)", true],
    ["os.system(f'({script}) &')", false],
  ] as const)("so is what the process of %s prints later (checkpoint: %s)", async ([start, checkpoint]) => {
    const { shell } = await open();
    const script = "script = 'echo early; mkdir up; read _ < go; echo old; echo err >&2; mkdir said'";
    const waitFor = (name: string) => `while not os.path.exists('${name}'): time.sleep(0.01)`;
    const first = `import os, subprocess, time\nos.mkfifo('go')\n${script}\n${start}\n${waitFor("up")}`;
    expect((await shell.exec(first, { checkpoint })).stdout).toBe("early\n");
    const second = await shell.exec(`os.system('echo new; echo > go')\n${waitFor("said")}`, { checkpoint });
    expect(second).toMatchObject({ stdout: "new\n", stderr: "" });
    expect(second.background.split("\n").toSorted()).toEqual(["", "err", "old"]);
  });

  test.skipIf(process.platform !== "linux")("cells that start processes leave no pipes behind", async () => {
    const { shell } = await open();
    const relay = "open(f'/proc/{os.getppid()}/stat').read().rpartition(')')[2].split()[1]";
    const count = `import os\nos.system('echo hi')\nsum(len(os.listdir(f'/proc/{pid}/fd')) for pid in ('self', ${relay}))`;
    const before = Number(await value(shell, count));
    for (let n = 0; n < 30; n++) expect((await shell.exec(count, { checkpoint: n % 2 === 0 })).stdout).toBe("hi\n");
    await until(async () => Number(await value(shell, count)) <= before);
  });

  test("past a limit, the head and the tail are kept", async () => {
    const { shell } = await open({ maxOutputBytes: 20, maxValueChars: 200, maxDisplayBytes: 1000 });
    const result = await shell.exec(
      "print('start' + '.' * 3_000_000 + 'end')\nfor n in range(9): display(n)\n'v' * 10**6",
    );
    expect(result.stdout).toBe("start.....\n[… 2999989 bytes dropped …]\n......end\n");
    expect(result.repr).toMatch(/^'v{99}\n\[… 999802 characters dropped …]\nv{99}'$/);
    expect(result.dropped).toEqual({ stdoutBytes: 2999989, stderrBytes: 0, displays: 6 });
    expect((await shell.exec("raise ValueError('x' * 10**6 + 'END')")).error).toMatch(/^Traceback[^]{0,300}END$/);
  });

  test("output before a crash is kept, an unfinished line too", async () => {
    const { shell } = await open();
    const result = await shell.exec("import ctypes\nprint('one')\nprint('two', end='')\nctypes.string_at(0)");
    expect(result).toMatchObject({ status: "crashed", stdout: "one\ntwo", error: expect.stringContaining("SIGSEGV") });
  });

  test("display needs no IPython", async () => {
    const { shell } = await open();
    const code =
      "class A:\n    def __repr__(self): return 'a'\n    def _repr_html_(self): return '<b>a</b>'\ndisplay(1)\nA()";
    expect((await shell.exec(code)).displays).toEqual([
      { "text/plain": "1" },
      { "text/plain": "a", "text/html": "<b>a</b>" },
    ]);
  });

  test("a listener that throws is warned of, and the cell goes on", async () => {
    const warnings = captureWarnings();
    const { shell } = await open();
    const onEvent = () => {
      throw new Error("listener broke");
    };
    expect(await shell.exec("print(1)\n2", { onEvent })).toMatchObject({ ok: true, stdout: "1\n", repr: "2" });
    expect(warnings[0]).toMatchObject({ cause: { message: "listener broke" } });
  });
});
