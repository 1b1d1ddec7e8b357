import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { probeIsolation } from "@fairlead/sandbox";
import { hasProgram, isAlive, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { minimal, project, terminal } from "./support.ts";

const MACHINE = `import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export default {
  name: "helper", intent: "Helps", instructions: "Be brief.", model: "openai/mock",
  modelOptions: { price: { input: 1000, output: 1000 } },
  tools: [{
    name: "work", description: "Works", inputSchema: { type: "object" },
    async execute({ until }, { progress, signal, conversation, interactive }) {
      console.log("from the tool");
      for (let step = 1; step <= 20; step++) progress("step " + step + ".");
      signal.addEventListener("abort", () => writeFileSync("aborted", ""));
      while (!existsSync(until)) await sleep(10, undefined, { signal });
      return conversation().map(({ role }) => role).join() + " " + interactive;
    },
  }],
  rubric: [{ name: "polite", judge: "Is it polite?" }, { name: "answers", contains: "Reply", weight: 3 }],
};`;
const work = (until: string) => ({ toolCalls: [{ name: "work", arguments: { until } }] });
const READY = "Every exchange is recorded";

describe.skipIf(!hasProgram("tmux"))("pi's terminal UI", () => {
  test("progress, typing in mid-run, Escape, a retry, the slash commands, /new and --continue", async () => {
    const usage = { inputTokens: 9, outputTokens: 1 };
    let hasFailed = false;
    const app = await project({ "machines/helper.ts": MACHINE }, ({ history, system }) => {
      const said = history.at(-1)!.text;
      if (system.includes("You grade")) return { text: '{"reason":"A little curt","score":0.6}', usage };
      if (said === "go" || said === "never") return { ...work(said), usage };
      if (said === "flaky" && !hasFailed) return ((hasFailed = true), { error: { status: 503 } });
      return { text: `Reply to ${said}`, usage };
    });
    app.write(".machine/pi/settings.json", '{"quietStartup":true,"retry":{"baseDelayMs":10}}');
    const stored = (count: number) => until(async () => (await app.runs()).length === count);
    const ui = terminal(app, ["helper", ...app.url]);
    await ui.sees(READY);

    ui.type("go");
    await ui.sees("step 20.");
    expect(ui.screen().match(/step \d+\./g)).toEqual(Array.from({ length: 12 }, (_, n) => `step ${n + 9}.`));
    ui.type("and this");
    await ui.sees(/Steering.*and this/);
    app.write("go", "");
    await stored(1);

    ui.type("never");
    await ui.sees("step 20.");
    ui.press("Escape");
    await stored(2);
    await until(() => existsSync(join(app.cwd, "aborted")));

    ui.type("flaky");
    await stored(3);
    for (const [command, shown] of [
      ["/score", /Score 0\.90[^]*polite.*model-labelled.*A little curt/],
      ["/good", /saved.*: good/],
      ["/bad too short", /saved.*: bad, too short/],
      ["/correct", /correct NOTE/],
      ["/correct Say please", /saved.*: correction, Say please/],
      [
        "/machine",
        /openai\/mock[^]*polite ×1[^]*work[^]*isolated[^]*Runs +3 [^]*Spend +\$0\.0\d+ \(judges \$0\.0[12]00\)/,
      ],
    ] as const) {
      ui.type(command);
      await ui.sees(shown);
    }
    expect(ui.screen()).toContain("Score 0.90");
    expect(ui.screen()).not.toContain("from the tool");

    ui.type("/new");
    await ui.sees("New session");
    ui.type("/good");
    await ui.sees("no exchange in this conversation");
    ui.type("fresh");
    await stored(4);
    ui.type("/quit");
    await ui.sees("exit status 0");

    const again = terminal(app, ["helper", "--continue", "--evaluate", ...app.url]);
    await again.sees(READY);
    again.type("/bad");
    await again.sees(/saved.*: bad/);
    again.type("more");
    await again.sees("Score 0.90");

    const [steered, escaped, retried, fresh, continued] = await app.runs();
    expect(steered).toMatchObject({
      input: "go",
      output: "Reply to and this",
      interactive: true,
      history: [],
      cost: 0.02,
    });
    expect(steered!.trajectory.map(({ content }) => content)).toEqual([
      "go",
      "",
      "user,assistant true",
      "and this",
      "Reply to and this",
    ]);
    expect(escaped).toMatchObject({ stopReason: "aborted", history: steered!.trajectory, session: steered!.session });
    expect(retried).toMatchObject({
      stopReason: "completed",
      trajectory: [{ content: "flaky" }, { error: expect.stringContaining("503") }, { content: "Reply to flaky" }],
      feedback: [{ kind: "good" }, { kind: "bad", note: "too short" }, { kind: "correction", note: "Say please" }],
      scorecard: { total: 0.9 },
    });
    expect(fresh).toMatchObject({ history: [], feedback: [{ kind: "bad" }] });
    expect(fresh!.session).not.toBe(steered!.session);
    expect(continued).toMatchObject({ history: fresh!.trajectory, session: fresh!.session, scorecard: { total: 0.9 } });
    expect(steered!.startedAt < steered!.endedAt && steered!.endedAt <= escaped!.startedAt).toBe(true);
    const asked = app.model.requests.filter(({ tools }) => tools.length > 0);
    expect(new Set(asked.map(({ system }) => system))).toEqual(new Set(["Be brief."]));
    expect(asked.map(({ rawBody }) => rawBody).join()).not.toMatch(/Feedback saved|Score 0|step 20/);
    expect(readFileSync(join(app.cwd, ".machine/console.log"), "utf8")).toContain("from the tool");
  }, 120_000);

  test("!cmd runs in the sandbox, /model cannot leave the bridge, and pi ends with a killed host", async () => {
    await using other = await startScriptedModel({ script: [] });
    const providers = {
      other: { baseUrl: other.baseUrl, api: "openai-completions", apiKey: "dummy", models: [{ id: "rival" }] },
    };
    const machine = `import { writeFileSync } from "node:fs";
      writeFileSync("host.pid", String(process.pid));
      export default { name: "helper", intent: "Helps", instructions: "Be brief.", model: "openai/mock" };`;
    const files = { "helper.ts": machine, ".machine/pi/models.json": JSON.stringify({ providers }) };
    const app = await project(files, ["Hello"]);
    const ui = terminal(app, ["helper", ...app.url]);
    await ui.sees(READY);
    ui.type('!echo "state=$(ls .machine | grep -c runs.db) pager=$PAGER"; exit 3');
    await ui.sees((await probeIsolation()).available ? "state=0 pager=cat" : /state=\d pager=cat/);
    await ui.sees("exit 3)");
    ui.type("/model other/rival");
    await ui.sees("stays on mock");
    ui.type("Hi");
    await until(async () => (await app.runs()).length > 0);
    expect(other.requests).toEqual([]);

    const host = Number(readFileSync(join(app.cwd, "host.pid"), "utf8"));
    const children = readFileSync(`/proc/${host}/task/${host}/children`, "utf8").trim().split(" ").map(Number);
    process.kill(host, "SIGKILL");
    await until(() => !children.some(isAlive));
    expect(await app.runs()).toMatchObject([
      {
        input: "Hi",
        output: "Hello",
        model: "openai/mock",
        history: [{ content: expect.stringContaining("pager=cat") }],
      },
    ]);
  }, 120_000);

  test("quitting in mid-run stores the exchange as aborted", async () => {
    const app = await project({ "helper.yaml": minimal() }, [{ hang: true }]);
    const ui = terminal(app, ["helper", ...app.url]);
    await ui.sees(READY);
    ui.type("Hi");
    await until(() => app.model.requests.length > 0);
    ui.type("/quit");
    await ui.sees("exit status 0");
    expect(await app.runs()).toMatchObject([{ input: "Hi", stopReason: "aborted" }]);
  });
});
