import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, repoRoot, until } from "@fairlead/testkit";
import { processesUsing } from "@fairlead/testkit/processes";
import { describe, expect, test } from "vitest";
import { bash, newUser, submit } from "./support/user.ts";

const richPython = join(repoRoot, ".toolchain/python/bin/python");
const interpreter = existsSync(richPython) ? ["--interpreter", richPython] : [];
const cell = (code: string) => ({ toolCalls: [{ name: "python", arguments: { code } }] });

async function codeact(script: Parameters<typeof newUser>[0], ...flags: string[]) {
  const user = await newUser(script);
  cpSync(join(repoRoot, "examples/csv-analysis/ferries.csv"), join(user.project, "ferries.csv"));
  return { user, ...user.cli(["codeact", "the task", ...user.modelFlags, "--json", ...interpreter, ...flags]) };
}

describe.skipIf(!hasProgram("python3"))("codeact", () => {
  test.skipIf(!existsSync(richPython))("the example is analysed, and its figure is shown and saved", async () => {
    const { user, done } = await codeact([
      cell("import pandas as pd\nrows = pd.read_csv('ferries.csv')"),
      cell("import os\nrows = None\nos.abort()"),
      cell("lost = rows.pivot(index='month', columns='route', values='cancelled')\nlost.plot()\nlost.sum().idxmax()"),
      submit("North Isle"),
    ]);
    expect(await done).toMatchObject({ status: 0, result: { answer: "North Isle" } });
    const [name] = readdirSync(join(user.project, "figures"));
    expect(user.lastSaid().join("\n")).toMatch(new RegExp(`rolled back[^]*saved as figures/${name}[^]*'North Isle'`));
    const body = JSON.stringify(user.model.requests.at(-1)!.body);
    expect(body).toContain(`data:image/png;base64,${readFileSync(join(user.project, "figures", name!), "base64")}`);
    expect(body).not.toContain('"name":"bash"');
  });

  test("--no-images lasts when a session goes on with the same model", async () => {
    const drawing = cell("display({'image/gif': b'GIF89a' + bytes(30)}, raw=True)");
    const { user, done } = await codeact([submit("one"), drawing, submit("two")], "--no-images", "--session", "job");
    await done;
    const again = user.cli(["codeact", "more", ...user.modelFlags, "--json", "--session", "job"]);
    expect((await again.done).result).toMatchObject({ answer: "two" });
    expect(user.lastSaid().join()).toContain("saved as figures/");
    expect(JSON.stringify(user.model.requests.at(-1)!.body)).not.toContain("data:image");
  });

  test("a call from a cell is asked about and journalled", async () => {
    const code = "from fairlead.tools import write\nfor name in 'ab': await write(path=name, content='hi')";
    const { user, child, done } = await codeact([cell(code), submit("done")], "--ask", "--session", "job");
    child.stdin.end("y\ny\nnot that one\n");
    expect((await done).status).toBe(0);
    expect([user.file("a"), user.file("b")]).toEqual(["hi", undefined]);
    expect(user.lastSaid().at(-1)).toMatch(/ToolError: write: .*not that one/);
    const { events } = await user.cli(["log", "job", "--json"]).done;
    const [outer, ...inner] = events.filter(({ type, name }) => type === "tool_call" && name !== "submit");
    expect(inner).toMatchObject([1, 2].map(() => ({ name: "write", parentCallId: outer!.callId })));
  });

  test("a loop of calls meets the session's limit", async () => {
    const code = "from fairlead.tools import read\nwhile True: await read(path='ferries.csv')";
    const { done } = await codeact([cell(code)], "--max-tool-calls", "5");
    const { result, events } = await done;
    expect(result).toMatchObject({ reason: "budget" });
    expect(events.filter(({ type }) => type === "tool_call")).toHaveLength(5);
  });

  test.skipIf(process.platform !== "linux")("a killed host leaves nothing, and resume says what is gone", async () => {
    const script = [cell("x = 1\nprint('go')\nwhile True: pass"), cell("'x' in dir()"), submit("done")];
    const { user, child, find } = await codeact(script, "--session", "job");
    await until(() => find("tool_output"));
    child.kill("SIGKILL");
    await until(() => processesUsing(user.root).length === 0 && readdirSync(user.tmp).length === 0);
    expect((await user.cli(["resume", "job", "--json"], { cwd: user.root }).done).status).toBe(0);
    expect(user.lastSaid().at(-1)).toMatch(/variables and imports are gone.]\nFalse$/);
  });

  test("a missing interpreter fails before any model call", async () => {
    const { user, done } = await codeact([], "--interpreter", "/no/such/python");
    expect(await done).toMatchObject({ status: 1, stderr: expect.stringContaining("/no/such/python") });
    expect(user.model.requests).toEqual([]);
  });

  test("run --python adds the shell to the other tools, and a resume keeps it", async () => {
    const user = await newUser([bash("echo 21 > n"), submit("one"), cell("int(open('n').read()) * 2"), submit("two")]);
    expect((await user.run("--python", "--session", "job").done).status).toBe(0);
    expect((await user.cli(["resume", "job", "go on", "--json"]).done).result).toMatchObject({ answer: "two" });
    expect(user.lastSaid().at(-1)).toMatch(/\n42$/);
  });
});
