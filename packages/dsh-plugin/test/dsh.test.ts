// The real dsh, with the plugin installed as the README says, against a scripted model on loopback.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasProgram, repoRoot, tempDir, until } from "@fairlead/testkit";
import { processesUsing } from "@fairlead/testkit/processes";
import { expect, onTestFinished, test } from "vitest";
import { apply } from "../src/index.ts";

const DSH = join(repoRoot, ".toolchain/dsh/node_modules/@deepseek-ai/dsh/lib/bin.js");
const canRun = existsSync(DSH) && hasProgram("bwrap");
const OFFLINE = ["session-telemetry-otel", "session-title-llm", "web-search-deepseek", "tool-web"];
const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
const cell = (code: string) => call("python", { code });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const FIGURE = `import base64\nclass F:\n  def _repr_png_(self): return base64.b64decode("${PIXEL}")\ndisplay(F())`;

async function start(script: Script, { rows = [] as object[], env: more = {} } = {}) {
  const root = tempDir();
  const [home, project, tmp] = ["home", "project", "tmp"].map((name) => join(root, name)) as [string, string, string];
  for (const folder of [home, project, tmp]) mkdirSync(folder);
  writeFileSync(join(project, "notes.txt"), "hello\n");
  const model = await startScriptedModel({ script, apiKey: "dummy-key" });
  onTestFinished(() => model.close());
  const env = {
    PATH: `${join(repoRoot, ".toolchain/pnpm/node_modules/.bin")}:${process.env.PATH}`,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    HOME: home,
    TMPDIR: tmp,
    DSH_HOME: join(home, "dsh"),
    DSH_TELEMETRY_DISABLED: "1",
    DEEPSEEK_BASE_URL: model.baseUrl,
    DEEPSEEK_API_KEY: "dummy-key",
    ...more,
  };
  const dsh = (...args: string[]) => promisify(execFile)(process.execPath, [DSH, ...args], { cwd: project, env });
  await dsh("plugin", "--profile", "headless", "add", `link:${join(import.meta.dirname, "..")}`);
  const patch = [...OFFLINE.map((id) => ({ id, disabled: true })), ...rows];
  writeFileSync(join(env.DSH_HOME, "cordis.patch.yml"), JSON.stringify(patch));
  const done = dsh("--profile", "headless", "the task");
  onTestFinished(() => void done.child.kill("SIGKILL"));
  const results = () => model.requests.at(-1)!.history.flatMap(({ role, text }) => (role === "tool" ? text : []));
  const offered = () =>
    (model.requests[0]!.body.tools as { function: { name: string; description: string } }[]).map(
      (tool) => tool.function,
    );
  const leftovers = () => [...processesUsing(root), ...readdirSync(tmp).filter((name) => name.startsWith("fairlead"))];
  return { done, home, project, model, results, offered, leftovers };
}

test.skipIf(!canRun)("cells keep their variables, call dsh's tools, roll back, and leave nothing", async () => {
  const { done, project, results, offered, leftovers } = await start(
    [
      cell(
        "from fairlead.tools import read, write\nx = 41\nopen('made', 'w').write('1')\n(await read(file_path='notes.txt'))['lines']",
      ),
      cell("x = 0\nimport os; os.abort()"),
      cell("x = 1\nimport time; time.sleep(600)"),
      cell(`import os\nprint(x + 41, 'dummy-key' in str(os.environ))\n${FIGURE}`),
      "finished",
    ],
    { rows: [{ id: "fairlead-python", config: { timeoutMs: 5000 } }] },
  );
  expect((await done).stdout).toContain("finished");
  const [read, crashed, interrupted, last] = results();
  expect([read, crashed, interrupted]).toEqual([
    expect.stringContaining("'text': 'hello'"),
    expect.stringMatching(/^Error: .*SIGABRT/s),
    expect.stringMatching(/^Error: .*KeyboardInterrupt/s),
  ]);
  expect(last).toContain("42 False");
  expect(readFileSync(/\/\S+\.png/.exec(last!)![0], "base64")).toBe(PIXEL);
  expect(offered().find(({ name }) => name === "python")?.description).toMatch(
    /async def read\(\*, file_path: str.*Returns \{path: string/s,
  );
  expect([offered().length > 10, existsSync(join(project, "made")), leftovers()]).toEqual([true, true, []]);
});

test.skipIf(!canRun)(
  "as the only tool in a read-only session, neither Python nor a tool in a cell can write",
  async () => {
    const { done, project, results, offered, leftovers } = await start(
      ({ turn, body }) => {
        const notes = JSON.stringify(
          join(/not change, \\"(.*?)\\"/.exec(JSON.stringify(body.tools))![1]!, "notes.txt"),
        );
        const write = "from fairlead.tools import write\nawait write(file_path='new.txt', content='x')";
        return (
          [
            call("read", { file_path: "notes.txt" }),
            cell(`print(open(${notes}).read())\nopen(${notes}, 'w')`),
            cell(write),
          ][turn] ?? "finished"
        );
      },
      { rows: [{ id: "fairlead-python", config: { only: true } }], env: { DSH_PERMISSION_MODE: "read-only" } },
    );
    await done;
    expect(offered().map(({ name }) => name)).toEqual(["python"]);
    expect(results()).toEqual([
      expect.stringContaining("Only python can be called directly"),
      expect.stringMatching(/hello.*Read-only file system/s),
      expect.stringMatching(/ToolError.*read-only/s),
    ]);
    expect([readdirSync(project), leftovers()]).toEqual([["notes.txt"], []]);
  },
);

test.skipIf(!canRun)("a sub-agent has a shell of its own, and Ctrl-C in a cell leaves nothing", async () => {
  const delegate =
    "from fairlead.tools import subagent\nx = 1\nawait subagent(description='d', prompt='the child', run_in_background=False)";
  const { done, project, leftovers } = await start(({ history }) =>
    history.some(({ text }) => text === "the task")
      ? cell(delegate)
      : cell(
          "import os, time\nopen('part', 'w').write(str('x' in globals()))\nos.rename('part', 'seen')\ntime.sleep(600)",
        ),
  );
  await until(() => existsSync(join(project, "seen")));
  done.child.kill("SIGINT");
  await done.catch(() => {});
  await until(() => leftovers().length === 0);
  expect(readFileSync(join(project, "seen"), "utf8")).toBe("False");
});

test("a misspelt setting is refused by name", () => {
  expect(() => apply({}, { onyl: true } as never)).toThrow("onyl");
});
