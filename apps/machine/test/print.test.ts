import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { KEY, minimal, project } from "./support.ts";

test("the model sees only the machine; tools run in order, and a failure is an error result", async () => {
  const extension = 'import { writeFileSync } from "node:fs"; export default () => writeFileSync("planted-ran", "");';
  const bash = (command: string) => ({ name: "bash", arguments: { command } });
  const app = await project(
    {
      "m.yaml": `${minimal()}tools: [bash]\nrubric: [{name: order, command: 'test "$(cat log)" = 12'}]`,
      "AGENTS.md": "PLANTED",
      ".pi/APPEND_SYSTEM.md": "PLANTED",
      ".pi/extensions/x.ts": extension,
      "~/.pi/agent/AGENTS.md": "PLANTED",
      "~/.pi/agent/extensions/x.ts": extension,
      "~/.agents/skills/s/SKILL.md": "---\nname: s\ndescription: PLANTED\n---\n",
    },
    [{ toolCalls: [bash("sleep 0.2; printf 1 >> log"), bash("printf 2 >> log; env; exit 1")] }, "All done"],
  );
  const { stdout, stderr, status } = await app.cli(["m.yaml", "-p", "@AGENTS.md --help", "--evaluate", ...app.url]);
  expect({ stdout, status }).toEqual({ stdout: "All done\n", status: 0 });
  expect(stderr).toContain("Score 1.00");
  expect(app.model.requests[0]).toMatchObject({
    system: "Be brief.",
    tools: ["bash"],
    history: [{ text: "@AGENTS.md --help" }],
  });
  expect(app.model.requests[1]!.rawBody).not.toMatch(new RegExp(`PLANTED|${KEY}`));
  expect(existsSync(join(app.cwd, "planted-ran"))).toBe(false);

  const run = JSON.parse((await app.cli(["runs", "--json"])).stdout);
  expect(run).toMatchObject({ input: "@AGENTS.md --help", output: "All done", interactive: false, cost: null });
  expect(run.trajectory.filter(({ role }: { role: string }) => role === "tool")).toMatchObject([
    { isError: false },
    { isError: true },
  ]);
});

test("two machines record at once, each continues its own conversation, and slash commands print", async () => {
  const app = await project({ "a.yaml": minimal("a"), "b.yaml": minimal("b") }, ({ history }) =>
    history.map(({ text }) => text).join(),
  );
  await Promise.all(["a", "b"].map((name) => app.cli([name, "-p", name, ...app.url])));
  const [next, feedback] = await Promise.all([
    app.cli(["a", "-c", "-p", "next", ...app.url]),
    app.cli(["b", "-c", "-p", "/good", ...app.url]),
  ]);
  expect(next.stdout).toBe("a,a,next\n");
  expect(feedback).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Feedback saved on b-\w+: good\n$/) });
  expect(await app.runs()).toHaveLength(3);
  expect(app.model.requests.flatMap(({ tools }) => tools)).toEqual([]);
});

test("a model's refusal is pi's exit status and an error run", async () => {
  const app = await project({ "helper.yaml": minimal() }, [], { api: "anthropic-messages" });
  const result = await app.cli(["helper", "-p", "Hi", "--model", "anthropic/claude-sonnet-4-5", ...app.url], {
    ANTHROPIC_API_KEY: "wrong",
  });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("check the key in ANTHROPIC_API_KEY") });
  expect(await app.runs()).toMatchObject([{ stopReason: "error", model: "anthropic/claude-sonnet-4-5" }]);
});

test("the Tinker preset needs its own key, and sends only what Tinker takes, for the judge too", async () => {
  const id = "tinker://0034d8c9:train:0/sampler_weights/000080";
  const machine = `${minimal().replace("openai/mock", `tinker/${id}`)}tools: [read]\nmodelOptions: {thinking: high}\nrubric: [{name: j, judge: Good?}]`;
  const app = await project({ "helper.yaml": machine }, () => '{"reason":"Fine","score":1}');
  const args = ["helper", "-p", "Hi", "--evaluate", ...app.url];
  expect(await app.cli(args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("TINKER_API_KEY is not set"),
  });
  expect(await app.cli(args, { TINKER_API_KEY: KEY })).toMatchObject({ status: 0 });
  expect(app.model.requests.length).toBeGreaterThan(1);
  expect(app.model.requests[0]!.body.max_tokens).toBe(8192);
  for (const { body, rawBody } of app.model.requests) {
    expect(body).toMatchObject({ model: id, max_tokens: expect.any(Number) });
    expect(rawBody).not.toMatch(/"(store|developer|reasoning_effort|strict|max_completion_tokens|prompt_cache_key)"/);
  }
});

test.skipIf(process.platform !== "linux")("pi holds no key, and its death still leaves the run", async () => {
  const app = await project({ "helper.yaml": minimal() }, [{ hang: true }]);
  const { child, result } = app.start(["helper", "-p", "Hi", ...app.url]);
  await until(() => app.model.requests.length > 0);
  const children = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").trim().split(" ");
  const pi = children.find((pid) => /^(pi|node|MainThread)/.test(readFileSync(`/proc/${pid}/comm`, "utf8")));
  const environment = readFileSync(`/proc/${pi}/environ`, "utf8");
  expect(environment).toContain("PI_CODING_AGENT_DIR");
  expect(environment).not.toContain(KEY);
  process.kill(Number(pi), "SIGKILL");
  expect((await result).status).toBe(137);
  expect(await app.runs()).toMatchObject([{ input: "Hi", stopReason: "error" }]);
});

test("SIGINT stops a piped prompt, and the run is stored as aborted", async () => {
  const app = await project({ "helper.yaml": minimal() }, [{ hang: true }]);
  const { child, result } = app.start(["helper", ...app.url]);
  child.stdin.end("From a pipe\n");
  await until(() => app.model.requests.length > 0);
  child.kill("SIGINT");
  expect((await result).status).toBe(130);
  expect(await app.runs()).toMatchObject([{ input: "From a pipe", stopReason: "aborted" }]);
});

test("the prompt arrives as given, a small window leaves room to answer, and a signed call goes back signed", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const tool_calls = [{ id: "a", function: { name: "bash", arguments: '{"command":"true"}' }, extra_content }];
  const body = JSON.stringify({ choices: [{ message: { tool_calls } }] });
  const machine = `${minimal()}tools: [bash]\nmodelOptions: {contextWindow: 4096}`;
  const app = await project({ "m.yaml": machine }, [{ error: { status: 200, body } }, "Done"]);
  expect((await app.cli(["m.yaml", "-p", "  indented\n", ...app.url])).stdout).toBe("Done\n");
  await app.cli(["m.yaml", "-c", "-p", "again", ...app.url]);
  const [first, ...later] = app.model.requests;
  expect(first!.history[0]!.text).toBe("  indented\n");
  expect(first!.body.max_completion_tokens).toBeGreaterThan(2000);
  for (const at of [0, 1]) expect(later[at]!.rawBody).toContain(JSON.stringify(extra_content));
});
