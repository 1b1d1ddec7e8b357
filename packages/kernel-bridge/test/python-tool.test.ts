import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { tempDir } from "@fairlead/testkit";
import { runTool, type Tool } from "@fairlead/tool-stream";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { ClippedOutput } from "../src/clipped-output.ts";
import { type Figure, pythonTool, type PythonToolOptions } from "../src/index.ts";
import { canIsolate, echo, open, python, value } from "./helpers.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

function setUp(options: PythonToolOptions = {}) {
  const tool = pythonTool({ python, cwd: tempDir(), tools: [echo], ...options });
  onTestFinished(() => tool.close());
  const call = (code: string, extra = {}) =>
    runTool(tool, { code }, { signal: new AbortController().signal, progress() {}, callId: "c1", ...extra });
  return { tool, call };
}

describe.skipIf(!python)("pythonTool", () => {
  test("it describes its tools, streams progress and labels the result", async () => {
    const { tool, call } = setUp();
    expect(tool.description).toContain('async def echo(**arguments):\n    """Returns its arguments"""');
    let streamed = "";
    const result = await call("x = 2\nprint('out')\ndisplay('shown')\nx", {
      progress: (text: string) => (streamed += text),
    });
    expect([result, streamed]).toEqual([{ content: "out\n[displays]\n'shown'\n[value]\n2", isError: false }, "out\n"]);
    expect(await call("y = x")).toEqual({ content: "[no output]", isError: false });
    expect(await call("import os; os.abort()")).toMatchObject({
      isError: true,
      content: expect.stringContaining("rolled back"),
    });
    expect((await call("y")).content).toBe("2");
    await tool.close();
    expect((await call("1")).content).toContain("closed");
  });

  test("an edited module is noted until it is reloaded, and a reload never gives old code", async () => {
    const cwd = tempDir();
    const { call } = setUp({ cwd });
    writeFileSync(join(cwd, "calc.py"), "n = 0");
    expect((await call("import calc, importlib, os; calc.n")).content).toBe("0");
    writeFileSync(join(cwd, "calc.py"), "n = 10");
    expect((await call("calc.n")).content).toMatch(/calc\.py changed.*importlib\.reload\(calc\)[^]*\n0$/);
    expect((await call("calc.n")).content).toBe("0");
    // The same size and the same time, which is all that Python's own check of bytecode looks at.
    const edit = (n: number) =>
      `with open("calc.py", "w") as file: file.write("n = ${n}")\nos.utime("calc.py", (9, 9))`;
    for (const n of [1, 2, 3]) expect((await call(`${edit(n)}\nimportlib.reload(calc).n`)).content).toBe(`${n}`);
    await call(edit(4));
    expect((await call("calc.n")).content).toContain("calc.py changed");
  });

  test.skipIf(!canIsolate)("a cell shares the sandbox's loopback, and is told that there is nothing else", async () => {
    await using sandbox = await createSandbox({ workspace: tempDir() });
    const { call } = setUp({ sandbox, cwd: undefined });
    await call("import socket; server = socket.create_server(('127.0.0.1', 8000))");
    const context = { signal: new AbortController().signal, progress() {}, callId: "c" };
    await runTool(workspaceTools(sandbox)[0]!, { command: "echo hi > /dev/tcp/127.0.0.1/8000" }, context);
    expect((await call("server.settimeout(30); server.accept()[0].recv(2)")).content).toBe("b'hi'");
    expect((await call("socket.getaddrinfo('a.invalid', 80)")).content).toContain("The network is off");
  });

  test("a shell that can make no checkpoint can still free what it lacks", async () => {
    const { call } = setUp();
    const limit = "import os, resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))";
    await call(`${limit}\nleaked = []\nwhile True: leaked.append(open(os.devnull))`);
    expect((await call("leaked.clear()\n'freed'")).content).toMatch(/ran without one[^]*'freed'$/);
    expect((await call("os.abort()")).content).toContain("rolled back");
  });

  test("a host's gate sees the flags of a cell's tool, and the cell itself has none", async () => {
    const flags = { idempotent: true, parallel: true, readOnly: true };
    const { tool, call } = setUp({ tools: [{ ...echo, ...flags }] });
    const seen: Tool[] = [];
    const callTool = async (called: Tool) => (seen.push(called), { content: "", isError: false });
    await call("from fairlead.tools import echo\nawait echo(value=1)", { callTool });
    expect(seen).toMatchObject([flags]);
    expect(Object.keys(flags).filter((flag) => flag in tool)).toEqual([]);
  });

  test("a flood of output does not crowd out the error", async () => {
    const { content } = await setUp({ maxResultBytes: 1000 }).call("print('x' * 10**7)\n1/0");
    expect(content).toMatch(/dropped[^]*Traceback[^]*ZeroDivisionError: division by zero$/);
    expect(content.length).toBeLessThan(1100);
    // The count is of all that the cell printed, however many times it was cut.
    expect(Number(/(\d+) bytes dropped/.exec(content)?.[1])).toBeGreaterThan(10 ** 7 - 1000);
  });

  test("calls from a cell go through the context's callTool", async () => {
    const seen: unknown[] = [];
    const whoami: Tool<{ shell: { id: number } }> = {
      ...echo,
      execute: (_, { shell, callId }) => [callId, shell.id > 0],
    };
    const callTool = async (
      tool: Tool,
      input: { ok?: boolean },
      options: { signal: AbortSignal; progress(): void },
    ) => {
      seen.push([tool.name, input]);
      return input.ok
        ? await runTool(tool, input, { ...options, callId: "host" })
        : { content: "denied", isError: true };
    };
    const { call } = setUp({ tools: [whoami] });
    const { content } = await call("from fairlead.tools import echo\nprint(await echo(ok=True))\nawait echo()", {
      callTool,
    });
    expect(content).toMatch(/^\['host', True][^]*ToolError: echo: denied$/);
    expect(seen).toEqual([
      ["echo", { ok: true }],
      ["echo", {}],
    ]);
  });

  test("after a resume, the first result alone says that variables are gone", async () => {
    const { call } = setUp({ isResumed: true });
    expect((await call("1")).content).toMatch(/variables and imports are gone.]\n1$/);
    expect((await call("1")).content).toBe("1");
  });

  test("figures are saved and shown, and a broken one is kept from the model", async () => {
    const saved: Figure[] = [];
    const { call } = setUp({ onFigure: (figure) => `figure-${saved.push(figure)}.${figure.extension}` });
    const { parts } = await call(`display({'image/png': '${PIXEL}'}, {'image/png': 'junk'}, raw=True)`);
    expect(parts).toEqual([
      {
        type: "text",
        text: "[figure 1, saved as figure-1.png]\n[figure 2, saved as figure-2.png; not shown: it is not a valid image]",
      },
      { type: "image", mimeType: "image/png", data: PIXEL },
    ]);
    expect(saved[0]).toMatchObject({ callId: "c1", index: 1, bytes: Buffer.from(PIXEL, "base64") });
  });

  test("a kernel that died is replaced, and the model is told", async () => {
    const { call } = setUp();
    const died = await call("import os, time\nos.kill(os.getppid(), 15)\ntime.sleep(100)");
    expect(died).toMatchObject({ isError: true, content: expect.stringContaining("variables are gone") });
    expect((await call("1")).content).toMatch(/restarted.*\n1$/);
  });

  test("a given shell is used, and left open", async () => {
    const { shell } = await open();
    const { tool, call } = setUp({ shell });
    await call("x = 1");
    await tool.close();
    expect(await value(shell, "x")).toBe("1");
  });
});

test("clipped output is the head and the tail in whole characters, however it is chunked", async () => {
  const positive = fc.integer({ min: 1, max: 40 });
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 40 }), positive, positive, (text, limit, step) => {
      const bytes = Buffer.from(text);
      const output = new ClippedOutput(limit);
      for (let at = 0; at < bytes.length; at += step) output.push(bytes.subarray(at, at + step));
      const { text: kept, droppedBytes } = output.read();
      if (bytes.length <= limit) {
        expect(kept).toBe(text);
        return;
      }
      const [head = "", tail = ""] = kept.split(`\n[… ${droppedBytes} bytes dropped …]\n`);
      expect([text.startsWith(head), text.endsWith(tail)]).toEqual([true, true]);
      expect(Buffer.byteLength(head + tail)).toBe(bytes.length - droppedBytes);
      expect(bytes.length - droppedBytes).toBeLessThanOrEqual(limit);
      expect(bytes.length - droppedBytes).toBeGreaterThanOrEqual(limit - 6);
    }),
  );
});
