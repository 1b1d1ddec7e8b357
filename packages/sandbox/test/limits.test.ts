import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { probeLimits } from "../src/index.ts";
import * as cgroups from "../src/limits/cgroup.ts";
import { canIsolate, put, refusal, setUp } from "./helpers.ts";

vi.mock("../src/limits/cgroup.ts", { spy: true });

const MIB = 2 ** 20;
const support = await probeLimits();
const hog = (mebibytes: number) => `dd if=/dev/zero of=/dev/null bs=${mebibytes}M count=1 status=none && echo fits`;
const FORKS = "sh -c 'for i in $(seq 60); do sleep 300 & done; echo all started'";

function withoutCgroups() {
  vi.mocked(cgroups.placeCgroup).mockReturnValue(undefined);
  onTestFinished(() => void vi.mocked(cgroups.placeCgroup).mockReset());
}

describe.skipIf(!canIsolate)("limits", () => {
  test.each(["the best means", "resource limits"])("memory is held by %s, and the command is told", async (means) => {
    if (means === "resource limits") withoutCgroups();
    const { call } = await setUp({ isolation: "required", maxMemoryBytes: 64 * MIB });
    expect(await call("bash", { command: hog(200) })).toEqual(refusal("memory limit of 64 MiB"));
    expect((await call("bash", { command: hog(8) })).content).toBe("fits\n");
  });

  test.each(["the best means", "resource limits"])(
    "processes are held by %s, or the limit is refused",
    async (means) => {
      if (means === "resource limits") withoutCgroups();
      const opening = setUp({ isolation: "required", maxProcesses: 30 });
      opening.catch(() => {});
      if ((await probeLimits()).processes === "none")
        return await expect(opening).rejects.toThrow("Nothing can enforce");
      const { call } = await opening;
      expect((await call("bash", { command: FORKS })).content).toContain("limit of 30 processes");
      expect((await call("bash", { command: "echo again" })).content).toBe("again\n");
    },
  );

  test("no cgroup stays after a close, or after SIGKILL of the host", async () => {
    const folders = (temp: string) =>
      (["memory", "pids"] as const).flatMap((kind) => cgroups.placeCgroup(kind, basename(dirname(temp)))?.folder ?? []);
    const limits = { maxMemoryBytes: 256 * MIB, maxProcesses: 100 };
    const { sandbox } = await setUp(limits);
    expect(folders(sandbox.tempDir).some((folder) => existsSync(folder))).toBe(
      Object.values(support).includes("cgroup"),
    );
    await sandbox.close();
    const script = `
      import { createSandbox } from ${JSON.stringify(new URL("../src/index.ts", import.meta.url).href)};
      const sandbox = await createSandbox(${JSON.stringify(limits)});
      sandbox.spawn("sh", ["-c", "echo; sleep 300"]).stdout.once("data", () => console.log(sandbox.tempDir));`;
    const host = spawn(process.execPath, [put(`${tempDir()}/host.mjs`, script)]);
    const temp = String(await once(host.stdout, "data")).trim();
    host.kill("SIGKILL");
    await until(() => !existsSync(dirname(temp)));
    expect([sandbox.tempDir, temp].flatMap(folders).filter((folder) => existsSync(folder))).toEqual([]);
  });
});

test("in version 2, a cgroup goes beside the host's, unless that would lift a limit", () => {
  const mount = tempDir();
  const place = () => cgroups.placeCgroup("memory", "new", { mount, memberships: "0::/app.slice/term.scope" });
  put(join(mount, "app.slice/cgroup.procs"), "");
  expect(place()).toBeUndefined();
  put(join(mount, "app.slice/cgroup.subtree_control"), "memory pids\n");
  const limit = put(join(mount, "app.slice/term.scope/memory.max"), "1000000\n");
  expect(place()).toBeUndefined();
  rmSync(limit);
  expect(place()).toEqual({ controller: "memory", version: 2, folder: join(mount, "app.slice/new") });
  put(join(mount, "app.slice/new/memory.events"), "oom 3\noom_kill 2\noom_group_kill 0\n");
  expect(cgroups.countHits(place()!)).toBe(2);
});
