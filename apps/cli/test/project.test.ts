import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { hasProgram, isAlive, tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

type User = Awaited<ReturnType<typeof newUser>>;

const call = (input: object) => ({ toolCalls: [{ name: "bash", arguments: input }] });
const SERVER = `require("http").createServer((_, r) => r.end(require("pad"))).listen(3000, () => console.log("ready"))`;

function put(path: string, content: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** A repository with the package `apps/web`, and a linked worktree beside it. */
function makeRepository({ home, project, env }: User) {
  const sh = (script: string, cwd = project) =>
    execFileSync("sh", ["-ec", script], { cwd, env: { ...env, PATH: process.env.PATH }, encoding: "utf8" }).trim();
  put(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  put(join(project, ".gitignore"), "node_modules\n");
  put(join(project, "apps/web/package.json"), "{}");
  put(join(project, "apps/web/server.js"), SERVER);
  sh("git init -q; git add -A; git commit -qm first; git worktree add -q ../linked");
  return sh;
}

async function startRegistry() {
  const folder = tempDir();
  put(join(folder, "package/package.json"), '{"name":"pad","version":"1.0.0"}');
  put(join(folder, "package/index.js"), 'module.exports = "padded"');
  const tarball = execFileSync("tar", ["cz", "package"], { cwd: folder });
  const server = createServer(({ url, headers }, response) => {
    const version = { name: "pad", version: "1.0.0", dist: { tarball: `http://${headers.host}/pad.tgz` } };
    const listing = { "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
    response.end(url === "/pad.tgz" ? tarball : JSON.stringify(listing));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function processesIn(folder: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder) && isAlive(Number(pid));
    } catch {
      return false;
    }
  });
}

describe.skipIf(!canIsolate || !["git", "npm", "curl"].every(hasProgram))("in a real project", () => {
  test.each([
    ["a subfolder", "project/apps/web", "."],
    ["a linked worktree", "linked", "apps/web"],
  ])("in %s an agent installs, serves, tests and commits", async (_name, folder, app) => {
    const user = await newUser([
      bash(`cd ${app}; npm install --no-audit --no-update-notifier pad`),
      call({ command: `node ${app}/server.js`, background: true, until: "ready" }),
      bash("curl -s localhost:3000 | tee result && git add -A && git commit -qm served"),
      submit("done"),
    ]);
    const sh = makeRepository(user);
    const registry = await startRegistry();
    put(join(user.home, ".npmrc"), `registry=http://${registry}/\n`);
    const cwd = join(user.home, folder);
    const flags = ["--cwd", cwd, "--isolation", "required", "--repo", "--allow-host", registry];
    const { status, events } = await user.run(...flags).done;
    expect(events.filter(({ type, isError }) => type === "warning" || isError)).toEqual([]);
    expect([status, sh("git log -1 --format=%an:%s; git show HEAD:./result", cwd)]).toEqual([0, "Test:served\npadded"]);
    expect([processesIn(cwd), readdirSync(user.tmp)]).toEqual([[], []]);
  });

  test("without --repo, the user and the model are told first; a changed hook and a refusal are told too", async () => {
    const user = await newUser([
      "one",
      bash("echo : > ../../.git/hooks/pre-push; curl -s a.test; curl -s a.test"),
      "two",
    ]);
    makeRepository(user);
    const first = await user.run("--cwd", "apps/web", "--session", "s").done;
    expect(first.events[0]).toMatchObject({ type: "warning", message: expect.stringContaining("Give --repo") });
    expect(user.model.requests[0]!.system).toContain("git commands will fail");

    const { events } = await user.cli(["resume", "s", "more", "--json", "--repo", "--allow-host", "b.test"]).done;
    expect(user.model.requests[1]!.system).not.toContain("git commands will fail");
    expect(events.filter(({ type }) => type === "warning").map(({ message }) => message)).toEqual([
      expect.stringContaining("../../.git/hooks/pre-push was not kept"),
      expect.stringContaining("--allow-host a.test:80"),
    ]);
  });

  test("the terminal shows which grant a failed command lacked", async () => {
    const user = await newUser([bash("touch ../file"), "done"]);
    makeRepository(user);
    const { stdout, stderr } = await user.cli(["run", "task", ...user.modelFlags, "--cwd", "apps/web", "--repo"]).done;
    expect(stdout + stderr).toMatch(/Read-only file system\n {2}\[[^\n]*--allow-write[^\n]*\]\n {2}\[Exit code 1\]\n/);
  });

  test("SIGKILL of the host leaves no job or folder, and after a resume the model is told which jobs are gone", async () => {
    const user = await newUser([
      call({ command: "true", background: true }),
      call({ job: 1, wait: true }),
      call({ command: "setsid sleep 300 & echo up", background: true, until: "up" }),
      call({ command: "echo here > mark; sleep 300", background: true, until: "never" }),
      call({ job: 2 }),
      call({ command: "sleep 300", background: true }),
      submit("done"),
    ]);
    put(join(user.project, "mark"), "");
    const running = user.run("--session", "s", "--allow-host", "a.test", "--sandbox-memory", "512");
    await until(() => readFileSync(join(user.project, "mark"), "utf8"));
    running.child.kill("SIGKILL");
    await until(() => processesIn(user.project).length === 0 && readdirSync(user.tmp).length === 0);

    expect((await user.cli(["resume", "s"]).done).status).toBe(0);
    expect(user.model.requests[4]!.system).toMatch(/jobs are gone: job 2 \("setsid sleep 300 & echo up"\), job 3 /);
    expect(user.lastSaid().join("\n")).toMatch(/Job 2 is gone[^]*\[Job 4 is running\]/);
  });
});
