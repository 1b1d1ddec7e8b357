import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { apply } from "../src/index.ts";
import { call, canRun, cell, figure, settings, startChat, startTask } from "./support/dsh.ts";

test.skipIf(!canRun)("cells keep their variables, call dsh's tools, roll back, and leave nothing", async () => {
  const { done, project, results, offered, leftovers } = await startTask(
    [
      cell(
        "from fairlead.tools import read, write\nx = 41\nopen('made', 'w').write('1')\n(await read(file_path='notes.txt'))['lines']",
      ),
      cell("x = 0\nimport os; os.abort()"),
      cell("x = 1\nimport time; time.sleep(600)"),
      cell(`import os\nprint(x + 41, 'dummy-key' in str(os.environ))\n${figure.code}`),
      "finished",
    ],
    { rows: [settings({ timeoutMs: 5000 })] },
  );
  expect((await done).stdout).toContain("finished");
  const [read, crashed, interrupted, last] = results();
  expect([read, crashed, interrupted]).toEqual([
    expect.stringContaining("'text': 'hello'"),
    expect.stringMatching(/^Error: .*SIGABRT/s),
    expect.stringMatching(/^Error: .*KeyboardInterrupt/s),
  ]);
  expect(last).toContain("42 False");
  expect(readFileSync(/\/\S+\.png/.exec(last!)![0], "base64")).toBe(figure.data);
  expect(last).toContain("this model takes no images");
  expect(offered().find(({ name }) => name === "python")?.description).toMatch(
    /async def read\(\*, file_path: str.*Returns \{path: string/s,
  );
  expect([offered().length > 10, existsSync(join(project, "made")), leftovers()]).toEqual([true, true, []]);
});

test.skipIf(!canRun)(
  "as the only tool in a read-only session, neither Python nor a tool in a cell can write",
  async () => {
    const { done, project, results, offered, leftovers } = await startTask(
      [
        call("read", { file_path: "notes.txt" }),
        cell("print(open('notes.txt').read())\nopen('notes.txt', 'w')"),
        cell("from fairlead.tools import write\nawait write(file_path='new.txt', content='x')"),
        "finished",
      ],
      { rows: [settings({ only: true })], env: { DSH_PERMISSION_MODE: "read-only" } },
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
  const { done, project, leftovers } = await startTask(({ history }) =>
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

test.skipIf(!canRun)(
  "a conversation in a subfolder: images, approvals, a stop, a change of mode, a resume",
  async () => {
    const models = [{ id: "deepseek-v4-flash", inputModalities: ["text", "image"] }];
    const { user, turn, home, project, model, offered, shells, leftovers, exited } = await startChat({
      rows: [{ id: "llm-deepseek", config: { models } }, settings({ readable: ["~"], figures: "~/plots" })],
      env: { DSH_HOME: "~/dsh" },
    });
    const folder = join(project, "part");
    mkdirSync(folder);
    writeFileSync(join(folder, "pixel.png"), figure.data, "base64");
    await user("open", folder);

    const seen = `import os\nx = 1\nprint(os.getcwd(), os.path.exists('../notes.txt'), os.listdir('${home}/dsh'))`;
    expect(await turn(cell(seen))).toBe(`${folder} False []`);
    const description = () => offered().find(({ name }) => name === "python")!.description;
    const firstDescription = description();
    expect(firstDescription).toContain(`see only the workspace, "${home}"`);

    const sent = () => JSON.stringify(model.requests.at(-1)!.body);
    const images = () => sent().split(`"url":"data:image/png;base64,${figure.data}"`).length - 1;
    expect(await turn(cell(figure.code))).toContain(`saved as ${home}/plots/`);
    expect(images()).toBe(1);
    expect(await turn(cell("display(F())\n1/0"))).toMatch(/ZeroDivisionError: division by zero$/);
    expect(images()).toBe(2);
    await turn(cell("from fairlead.tools import *\nfor _ in range(10): await read_image(file_path='pixel.png')"));
    expect([images(), sent().split("Further images are not shown").length - 1]).toEqual([2 + 8, 1]);

    const outside = join(project, "outside.txt");
    const escalate = cell(
      `await write(file_path='${outside}', content='x', sandbox_permissions='danger-full-access', justification='j')`,
    );
    expect(await turn(escalate)).toMatch(/ToolError: write: the user rejected/);
    expect(existsSync(outside)).toBe(false);
    await user("answerApprovals", "allowed-once");
    await turn(escalate);
    expect(readFileSync(outside, "utf8")).toBe("x");

    const stopped = turn(cell("x = 2\nawait bash(command='touch started; sleep 600', description='d')"));
    await until(() => existsSync(join(folder, "started")));
    await user("stop");
    await stopped;
    expect(await turn(cell("x"))).toBe("2");

    await user("setMode", "read-only");
    expect(await turn(cell("open('new', 'w')"))).toMatch(/variables and imports are gone.*Read-only file system/s);
    expect(description()).toBe(firstDescription);

    expect(shells()).not.toEqual([]);
    await user("close");
    await until(() => shells().length === 0);
    await user("resume");
    expect(await turn(cell("'x' in globals()"))).toMatch(/variables and imports are gone.*False$/s);
    await user("exit");
    expect(await exited).toEqual([0, null]);
    await until(() => leftovers().length === 0);
  },
);

test.skipIf(!canRun)("in dsh's Code Mode, `only` leaves the agent its one tool, and a resume is noted", async () => {
  const { user, turn, project } = await startChat({
    rows: [settings({ only: true })],
    env: { DSH_TOOLS_MODE: "code" },
  });
  const program = call("run_code", {
    code: "return (await tools.python({ code: '6 * 7' }))[0].text",
    description: "d",
  });
  await user("open", project);
  expect(await turn(program)).toBe("42");
  await user("close");
  await user("resume");
  expect(await turn(program)).toMatch(/variables and imports are gone.*42$/s);
});

test("a misspelt setting is refused by name", () => {
  expect(() => apply({}, { onyl: true } as never)).toThrow("onyl");
});

test("a ban on the network is refused where nothing would keep it", () => {
  expect(() => apply({}, { network: false, isolation: "auto" })).toThrow("network: false needs");
});
