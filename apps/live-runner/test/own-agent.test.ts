import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { piSources } from "./support/pi-sources.ts";
import { RUNNER, says, startRunner } from "./support/plain-host.ts";

const agent = (prompt: string, top = "") => ({
  "src/agent.ts": `${top}
    export class Agent {
      constructor(private options) {}
      async prompt(text: string) { const { initialState: { model, tools }, getApiKey } = this.options; ${prompt} }
      steer() {} abort() {} subscribe() {}
    }`,
});

const PIPES = "< <(cat) > >(cat)";

test.for([
  ["sockets", "", true],
  ["pipes", `${PIPES} 2> >(cat >&2)`, false],
  ["pipes, and stderr added to a file", `${PIPES} 2>>log`, false],
  ["pipes, and stderr written to a file", `${PIPES} 2>log`, true],
  ["pipes, and stderr on a socket", PIPES, true],
] as const)(
  "over %s, nothing that agent code or its children print or read can touch a frame",
  async ([, redirect, startsTwice], { skip }) => {
    skip(redirect !== "" && !hasProgram("bash"));
    const host = startRunner({ redirect });
    const noise = `process.stdout.write("a"); console.dir("b"); writeSync(1, "c");
      execSync("printf d; cat; (echo e >&3) 2>/dev/null; true", { stdio: "inherit" });`;
    const imports = 'import { writeSync } from "node:fs"; import { execSync } from "node:child_process";';
    await host.start({ files: agent(noise, imports + noise) });
    await host.prompt("m1");
    expect(await host.next()).toMatchObject({ reason: "completed" });
    expect(host.junk).toEqual([]);
    const stderr = () => (redirect.endsWith("log") ? readFileSync(join(host.cwd, "log"), "utf8") : host.stderr());
    await until(() => stderr().split("a'b'\ncd").length === 3);
    if (process.platform === "linux") {
      const environment = readFileSync(`/proc/${host.child.pid}/environ`, "utf8");
      expect(environment.includes("FAIRLEAD_FRAMES_MOVED")).toBe(startsTwice);
    }
    host.child.stdin.end();
    expect(await host.exit).toEqual([0, null]);
  },
);

test.skipIf(!hasProgram("bash"))(
  "a pipe that has ended before the runner starts is still read to its end",
  async () => {
    const ping = Buffer.from('{"type":"ping","nonce":7}').toString("base64");
    const host = startRunner({ redirect: `< <(echo ${ping}) > >(cat) 2>/dev/null` });
    expect(await host.exit).toEqual([0, null]);
    await host.next("hello");
    expect(await host.next("pong")).toMatchObject({ nonce: 7 });
  },
);

test.skipIf(!hasProgram("bash"))(
  "frames that the caller has moved reach a runner that finds a newer Node",
  async () => {
    const cwd = tempDir();
    writeFileSync(join(cwd, "node"), `#!/bin/sh\nexec "${process.execPath}" "$@"\n`, { mode: 0o755 });
    const asOldNode = `--import=data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})`;
    const host = startRunner({
      cwd,
      bin: asOldNode,
      args: [RUNNER],
      env: { PATH: `${cwd}:${process.env.PATH}`, FAIRLEAD_FRAMES_MOVED: "1" },
      redirect: "3>&1 4<&0 1>&2 </dev/null",
    });
    await host.next("hello");
    await host.sync();
    await until(() => host.stderr().includes("Node 20.0.0 is not supported; using"));
    host.child.stdin.end();
    expect(await host.exit).toEqual([0, null]);
  },
);

test("the agent's port wants its token and a known route", async () => {
  const host = startRunner();
  await host.start({
    files: agent(`
      const post = (key) => fetch(model.baseUrl + "/chat/completions", { method: "POST", headers: { authorization: "Bearer " + key }, body: JSON.stringify({ messages: [] }) });
      const refused = [await post("wrong"), await fetch(model.baseUrl + "/other", { headers: { authorization: "Bearer " + getApiKey() } })];
      const failed = await post(getApiKey());
      await tools[0].execute("id", { command: JSON.stringify([model.provider, model.api, ...[...refused, failed].map((r) => r.status)]) });`),
  });
  await host.prompt("m1");
  host.send({ type: "llm_response", req_id: (await host.next("llm_request")).req_id, error: "down" });
  expect(JSON.parse((await host.tool("")).arguments.command)).toEqual(["link", "openai-completions", 401, 404, 502]);
});

test("an agent that throws fails the run, and one that ignores abort still ends it", async () => {
  const host = startRunner();
  await host.start({ files: agent(`if (text === "throw") throw new Error("broken"); await new Promise(() => {});`) });
  await host.prompt("m1", "throw");
  expect(await host.next()).toMatchObject({ reason: "error", error: "broken" });
  await host.prompt("m2");
  host.send({ type: "abort" });
  expect(await host.next()).toMatchObject({ reason: "aborted" });
});

test.each([
  ["export class Agent { prompt() {} abort() {} subscribe() {} }", "steer"],
  ["export const other = 1;", "class named Agent"],
  ["export class {", "src/agent.ts could not be loaded"],
  ['import "absent-package";', "absent-package"],
])("%s is an episode_error, and the runner lives", async (source, note) => {
  const host = startRunner();
  expect(await host.start({ files: { "src/agent.ts": source } })).toEqual({
    type: "episode_error",
    note: expect.stringContaining(note),
  });
  await host.sync();
});

test.each(["../out.txt", "src/../../out.txt", "../live-other/out.txt", "ABSOLUTE", "link/out.txt"])(
  "%s does not land outside",
  async (path) => {
    const [cwd, outside] = [tempDir(), tempDir()];
    mkdirSync(join(cwd, "live"));
    symlinkSync(outside, join(cwd, "live/link"));
    const files = { ...agent(""), [path.replace("ABSOLUTE", join(outside, "out.txt"))]: "x" };
    expect((await startRunner({ cwd }).start({ files })).type).toBe("episode_error");
    expect([readdirSync(cwd), readdirSync(outside)]).toEqual([["live"], []]);
  },
);

test("a link in a file's place is replaced, not written through", async () => {
  const cwd = tempDir();
  mkdirSync(join(cwd, "live"));
  writeFileSync(join(cwd, "precious"), "kept");
  symlinkSync("../precious", join(cwd, "live/note.txt"));
  expect((await startRunner({ cwd }).start({ files: { "note.txt": "new" } })).status).toBe("idle");
  expect(["precious", "live/note.txt"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual(["kept", "new"]);
});

test("a copy of dist alone runs a host's pi", async () => {
  const copy = tempDir();
  cpSync(dirname(RUNNER), copy, { recursive: true });
  const host = startRunner({ bin: join(copy, "bin.cjs") });
  await host.start({ files: piSources("pi-agent-core-0.80") });
  await host.prompt("m1");
  await host.model(says("ok"));
  expect(await host.next()).toMatchObject({ reason: "completed" });
  expect(existsSync(join(host.cwd, "live/src/agent-loop.ts"))).toBe(true);
});
