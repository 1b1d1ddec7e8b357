// Later releases of dsh, by stand-ins: the tests can install only 0.1.0.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import type { LogEvent, RunningCall, ToolDefinition } from "../src/dsh.ts";
import { apply } from "../src/index.ts";

function load(release: string) {
  const root = tempDir();
  const folder = join(root, "node_modules/@deepseek-ai/dsh-session");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ version: release }));
  writeFileSync(join(root, "bin.js"), "");
  const { argv } = process;
  process.argv = [process.execPath, join(root, "bin.js")];
  onTestFinished(() => void (process.argv = argv));

  let python: ToolDefinition | undefined;
  const tools = {
    register: (tool: ToolDefinition) => (python = tool),
    get() {},
    schemas: () => [{ name: "look", description: "", parameters: { type: "object" } }],
    executionMode: () => ({ kind: "parallel" }),
    execute: async () => ({ isError: false, value: 7, content: [] }),
  };
  const get = () => ({ resolve: () => ({ mode: "danger-full-access", workspaceRoot: root }) });
  apply({ tools, get, on() {}, effect: (setUp: () => () => Promise<void>) => onTestFinished(setUp()) });
  return (version: number, log: LogEvent[]) => {
    const session = {
      header: { version },
      snapshotEvents: () => log,
      append: (type: string, data: object) => log.push({ type, data }),
    };
    const call = { callId: "now", agent: { session }, signal: new AbortController().signal };
    return python!.execute({ code: "from fairlead.tools import look\nawait look()" }, call as unknown as RunningCall);
  };
}

test.skipIf(!hasProgram("python3"))("in 0.1.5, the log is read and written by that release's names", async () => {
  const log = [{ type: "tool/ptc-dispatch-start", data: { name: "python", subCallId: "before" } }];
  expect(await load("0.1.5-rc.2")(3, log)).toMatchObject([{ text: expect.stringMatching(/imports are gone.*7$/s) }]);
  expect(log.slice(1).map(({ type }) => type)).toEqual(["tool/ptc-dispatch-start", "tool/ptc-dispatch"]);
});

test.each(["0.1.7", "0.1.10", "0.2.0"])("it refuses to load in %s", (release) => {
  expect(() => load(release)).toThrow(`could damage sessions in dsh ${release}`);
});

test("a log of an unknown format is not written to", async () => {
  const log: LogEvent[] = [];
  await expect(load("0.1.5")(4, log)).rejects.toThrow("version 4 of dsh's log");
  expect(log).toEqual([]);
});
