// Other programs as a session's agent, headless. The programs are the real, pinned ones, and the model is scripted.
import { existsSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { newAgentUser } from "./support/agent-user.ts";
import { AGENTS, type AgentKind, isSubagents, planner } from "./support/agents.ts";
import { descendants, haveEnded, readProc } from "./support/rig.ts";
import { KEY } from "./support/user.ts";

const kinds = Object.entries(AGENTS) as [string, AgentKind][];
const { claude, codex } = AGENTS;
const ofType = ({ events }, type: string) => events.filter((event) => event.type === type);
const hangsAt = (step: string) => (name: string) => `echo ${name} >> ran${name === step ? "; sleep 300" : ""}`;

describe.each(kinds)("%s", (_name, kind) => {
  test("runs a task, goes on with it, and takes files and conversation back", async () => {
    const user = await newAgentUser(kind);
    const first = await user.run("PLAN a,b+c").done;
    expect([first.status, ofType(first, "warning"), first.result]).toMatchObject([
      0,
      [],
      { answer: "finished a,b+c", files: { isCovered: true } },
    ]);
    expect(ofType(first, "tool_call")).toMatchObject([0, 1, 2].map(() => ({ runsInAgent: true })));
    expect(ofType(first, "tool_result")[0]).toMatchObject({
      isError: false,
      files: { changes: [{ path: "ran", kind: "added" }] },
    });
    expect(user.ran().sort()).toEqual(["a", "b", "c"]);

    // It repeats no step that its own conversation has.
    writeFileSync(join(user.project, "mine"), "the user's");
    expect((await user.do("resume", "s", "PLAN a,d")).stdout).toBe("finished a,d\n");
    expect(user.model.requests.at(-1)?.rawBody).not.toContain("happened before");
    expect((await user.do("undo", "s")).status).toBe(0);
    expect([user.ran().sort(), user.file("mine")]).toEqual([["a", "b", "c"], "the user's"]);
    await user.do("resume", "s", "PLAN b,d");
    expect(user.ran().slice(3)).toEqual(["d"]);
    expect(user.model.requests.at(-1)?.rawBody).not.toContain("PLAN a,d");
    expect(user.refusals()).toEqual([]);
  });

  test("goes on after a kill in the middle of a command, and runs nothing twice", async () => {
    const user = await newAgentUser(kind, planner(kind, hangsAt("c")));
    const run = user.run("PLAN a,b,c,d");
    await until(() => user.ran().includes("c"));
    const processes = descendants(run.child.pid);
    run.child.kill("SIGKILL");
    await until(() => haveEnded(processes));
    const resumed = await user.do("resume", "s", "--json");
    expect([resumed.result?.answer, user.ran()]).toEqual(["finished a,b,c,d", ["a", "b", "c", "d"]]);
    expect(ofType(resumed, "tool_result")[0]).toMatchObject({ outcome: "unknown" });
    await user.do("undo", "s");
    expect([user.file("ran"), user.refusals()]).toEqual([undefined, []]);
  });

  test("--ask-later leaves no process while it waits, and runs only what is approved", async () => {
    const user = await newAgentUser(kind);
    let step = await user.run("PLAN a+b,c", "--ask-later").done;
    const asked = user.model.requests.filter(({ rawBody }) => rawBody.includes('"tools":[{')).length;
    for (let answers = 0; step.status === 3 && answers < 4; answers++) {
      const [wait] = step.result?.waits as { id: string }[];
      const isRefused = JSON.stringify(wait).includes("echo c");
      if (answers === 0) expect([user.ran(), asked]).toEqual([[], 1]);
      step = await user.do(isRefused ? "deny" : "approve", "s", wait!.id, "--json");
    }
    expect([step.status, step.result?.answer, user.ran().sort()]).toEqual([0, "finished a+b,c", ["a", "b"]]);
    expect(user.model.requests.at(-1)?.rawBody).toContain("did not allow this call");
    expect(user.refusals()).toEqual([]);
  });

  if (kind.delegate)
    test("a sub-agent's calls are journalled, and not made again after a kill", async () => {
      const user = await newAgentUser(kind, planner(kind, hangsAt("y")));
      const run = user.run("PLAN a,@x+y+z,b");
      await until(() => user.ran().includes("y"));
      run.child.kill("SIGKILL");
      const killed = await run.done;
      expect(ofType(killed, "model_reply").filter(({ aside }) => aside === "subagent")).toHaveLength(2);
      expect(user.model.requests.some(isSubagents)).toBe(true);
      const { result } = await user.do("resume", "s", "--json");
      expect([result?.answer, user.ran()]).toEqual(["finished a,@x+y+z,b", ["a", "x", "y", "z", "b"]]);
    });
});
