import { setTimeout as delay } from "node:timers/promises";
import { until } from "@fairlead/testkit";
import { defineTool, type Tool, toolContent } from "@fairlead/tool-stream";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { pythonStubs, type ShellToolContext } from "../src/index.ts";
import { echo, open, python, value } from "./helpers.ts";

const tool = (name: string, execute: Tool<ShellToolContext>["execute"]) => ({ ...echo, name, execute });

function hanging() {
  const signals: AbortSignal[] = [];
  const hang = tool("hang", (_, { signal }) => {
    signals.push(signal);
    return delay(100_000, undefined, { signal });
  });
  return { hang, signals };
}

describe.skipIf(!python)("tools", () => {
  test("a function has its schema's signature and docstring", async () => {
    const search = defineTool({
      name: "web-search",
      description: "Searches",
      input: z.object({
        query: z.string().describe("Words"),
        from: z.int().optional(),
        kind: z.enum(["a", "b"]).default("a"),
      }),
      execute: (input) => input,
    });
    const { shell } = await open({ tools: [search] });
    const signature = `(*, query: str, from_: int | None = None, kind: Literal["a", "b"] = "a")`;
    const { stdout } = await shell.exec(
      "from fairlead.tools import *\nimport inspect\nprint(inspect.signature(web_search), web_search.__doc__)",
    );
    expect(stdout).toBe(`${signature} Searches\n\nquery: Words\n`);
    expect(pythonStubs([search])).toContain(`async def web_search${signature}:`);
    expect(await value(shell, "await web_search(query='q', from_=2)")).toBe("{'query': 'q', 'from': 2, 'kind': 'a'}");
    expect(await value(shell, "await web_search(query='q', from_=None)")).toBe("{'query': 'q', 'kind': 'a'}");
    expect((await shell.exec("await web_search(query=1)")).error).toMatch(/fairlead.ToolError: web-search: .*query/);
    expect((await shell.exec("web_search('q')")).error).toContain("TypeError");
  });

  test("any names give stubs that compile, and each reaches its own tool", async () => {
    const { shell } = await open();
    const awkward = fc.constantFrom(
      "class",
      "class_",
      "a-b",
      "a_b",
      "a.b",
      "1",
      "",
      "__all__",
      "ﬁ",
      "fi",
      "é",
      '"""',
      "\\",
    );
    const text = fc.oneof(awkward, fc.string());
    await fc.assert(
      fc.asyncProperty(fc.uniqueArray(text, { maxLength: 6 }), text, async (names, description) => {
        const properties = Object.fromEntries(names.map((name) => [name, { description, enum: [name] }]));
        const tools = names.map((name, n) => ({ ...tool(name, () => n), description, inputSchema: { properties } }));
        const code = `import fairlead.tools\nstubs = {}\nexec('from __future__ import annotations\\n' + ${JSON.stringify(pythonStubs(tools))}, stubs)
found = []
for name in list(stubs)[2:]: found.append(await getattr(fairlead.tools, name)())
found`;
        expect(await value(shell, code, { tools })).toBe(`[${names.map((_, n) => n).join(", ")}]`);
      }),
      { numRuns: 60 },
    );
  });

  test("JSON values cross both ways unchanged", async () => {
    let [sent, received]: unknown[] = [];
    const { shell } = await open({
      tools: [tool("give", () => ({ sent })), tool("take", (input) => (received = input.sent))],
    });
    await value(shell, "from fairlead.tools import give, take");
    await fc.assert(
      fc.asyncProperty(fc.jsonValue({ stringUnit: "binary" }), async (json) => {
        sent = json;
        await value(shell, "await take(**await give());");
        expect(JSON.stringify(received)).toBe(JSON.stringify(json));
      }),
      { examples: [[2 ** 63], [["\ud800", "\u2028"]], [JSON.parse('{"__proto__":1}')]] },
    );
  });

  test("a raw number in a tool's result is an exact integer in the cell", async () => {
    const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
    const { shell } = await open({ tools: [tool("get", () => [rawJSON("1234567890123456789"), 2 ** 63])] });
    expect(await value(shell, "from fairlead.tools import get\nawait get()")).toBe(
      "[1234567890123456789, 9.223372036854776e+18]",
    );
  });

  test("a value that cannot cross exactly raises in the cell", async () => {
    const cycle: unknown[] = [];
    cycle.push(cycle);
    const results = { cycle, bigint: 1n, huge: "x".repeat(65 * 2 ** 20), large: "x".repeat(17e6) };
    const { shell } = await open({ tools: [echo, tool("get", ({ key }) => results[key as "cycle"])] });
    await value(shell, "from fairlead.tools import echo, get\nloop = []\nloop.append(loop)");
    for (const [call, expected] of [
      ["echo(x=float('nan'))", "Argument 'x' of echo is nan"],
      ["echo(x={'a': [2**63 - 1]})", "echo['a'][0] is an integer beyond"],
      ["echo(x={1: 2})", "has the key 1"],
      ["echo(x=b'')", "type bytes"],
      ["echo(x={1})", "type set"],
      ["echo(x=loop)", "contains itself"],
      ["echo(x='x' * 2**26)", "limit is 64 MiB"],
      ["get(key='cycle')", "not JSON"],
      ["get(key='bigint')", "not JSON"],
      ["get(key='huge')", "cannot be passed to Python"],
    ] as const) {
      expect((await shell.exec(`await ${call}`)).error, call).toContain(expected);
    }
    expect(await value(shell, "len(await get(key='large'))")).toBe("17000000");
  });

  test("a flood runs in parallel up to the limit, and every call is answered", async () => {
    let [running, most] = [0, 0];
    const slow = tool("slow", async ({ n }) => {
      most = Math.max(most, ++running);
      await (most < 8 ? until(() => most >= 8) : delay(0));
      running--;
      return n;
    });
    const { shell } = await open({ tools: [slow], maxConcurrentCalls: 8 });
    const code =
      "import asyncio\nfrom fairlead.tools import slow\nawait asyncio.gather(*(slow(n=n) for n in range(2000))) == list(range(2000))";
    expect([await value(shell, code), most]).toEqual(["True", 8]);
  });

  test("an abort, a cancelled wait, the cell's end and a crash each abort the call", async () => {
    const { hang, signals } = hanging();
    const { shell } = await open({ tools: [hang, echo] });
    await value(shell, "import asyncio, os\nfrom fairlead.tools import hang, echo");
    const controller = new AbortController();
    const running = shell.exec("await asyncio.gather(hang(), hang())", { signal: controller.signal });
    await until(() => signals.length === 2);
    controller.abort();
    expect(await running).toMatchObject({ status: "aborted", state: "kept" });

    const start = "task = asyncio.create_task(hang())\nawait asyncio.sleep(0)\nawait echo()";
    const isAborted = tool("is_aborted", () => signals.at(-1)!.aborted);
    const cancel = `${start}\ntask.cancel()\nawait asyncio.sleep(0)\nawait __import__('fairlead').call('is_aborted')`;
    expect(await value(shell, cancel, { tools: [hang, echo, isAborted] })).toBe("True");
    await value(shell, start);
    expect((await shell.exec("await task")).error).toContain("the cell that made it ended");
    await shell.exec(`${start}\nos.abort()`);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true, true, true]);
  });

  test("the set changes between cells, threads can call, and a tool learns its shell", async () => {
    const { kernel, shell } = await open();
    await value(shell, "import asyncio\nfrom fairlead.tools import echo");
    expect(await value(shell, "await asyncio.to_thread(lambda: asyncio.run(echo(a=1)))")).toBe("{'a': 1}");
    const picture = toolContent([{ type: "image", mimeType: "image/png", data: "AAAA" }]);
    kernel.setTools([tool("who", (_, context) => context.shell.id), tool("picture", () => picture)]);
    expect(await value(shell, "from fairlead.tools import who, picture\nawait who()")).toBe(String(shell.id));
    expect((await shell.exec("await picture()")).displays).toMatchObject([{ "image/png": "AAAA" }]);
    expect((await shell.exec("await echo()")).error).toContain("no such tool. The tools are: who, picture");
    expect(() => kernel.setTools([echo, echo])).toThrow('Two tools are named "echo"');
  });

  test("junk and a stale result on the shell's own pipe are ignored", async () => {
    const { shell } = await open();
    const junk = String.raw`b'\xff\n{"type":"done","cell":0,"repr":"stale"}\n{"type":"call"}\n{]\n!checkpoint x\n{"unfinished'`;
    const code = `import os\nfrom fairlead._shell import link\nos.write(link.current()._frames, ${junk})\n'real'`;
    expect(await value(shell, code)).toBe("'real'");
  });
});
