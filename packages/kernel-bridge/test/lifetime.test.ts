import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createSandbox } from "@fairlead/sandbox";
import { tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startKernel } from "../src/index.ts";
import { canIsolate, open, processesIn, python, value } from "./helpers.ts";

const CHILDREN =
  "from subprocess import Popen\nPopen(['sleep', '100'])\nPopen(['sleep', '100'], start_new_session=True)";

function startHost(isolation: string, code: string) {
  const [cwd, tmp] = [tempDir(), tempDir()];
  const host = spawn(process.execPath, [join(import.meta.dirname, "fixtures/host.ts"), python!, isolation, code], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, TMPDIR: tmp },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void host.kill("SIGKILL"));
  const allIsGone = () => until(() => processesIn(cwd).length === 0 && readdirSync(tmp).length === 0);
  return { host, cwd, allIsGone };
}

for (const isolation of ["off", "required"] as const) {
  const canRun = python && process.platform === "linux" && (isolation === "off" || canIsolate);

  describe.skipIf(!canRun)(`with isolation ${isolation}`, () => {
    test("closing ends a shell's children, and then everything", async () => {
      const { kernel, shell, cwd } = await open({ isolation, closeGraceMs: 100 });
      const other = await kernel.openShell();
      const standing = processesIn(cwd);
      const added = () => processesIn(cwd).filter((pid) => !standing.includes(pid));
      await value(shell, "from subprocess import Popen\nPopen(['sleep', '100'])");
      expect(added()).toHaveLength(1);
      await shell.close();
      await until(() => added().length === 0);
      await expect(shell.exec("1")).rejects.toMatchObject({ code: "closed" });

      const started = Promise.withResolvers();
      const stubborn = `${CHILDREN}\nprint('go')\nsum(range(10**13))`;
      const cells = Promise.allSettled([
        other.exec(stubborn, { checkpoint: true, onEvent: started.resolve }),
        other.exec("1"),
      ]);
      await started.promise;
      await kernel.close();
      expect(processesIn(cwd)).toEqual([]);
      expect(await cells).toMatchObject([{ reason: { code: "closed" } }, { reason: { code: "closed" } }]);
      await expect(kernel.openShell()).rejects.toMatchObject({ code: "closed" });
    });

    test("nothing outlives a killed host", async () => {
      const { host, cwd, allIsGone } = startHost(isolation, `${CHILDREN}\nprint('go')\nsum(range(10**13))`);
      await once(host.stdout, "data");
      expect(processesIn(cwd).length).toBeGreaterThan(6);
      host.kill("SIGKILL");
      await allIsGone();
    });

    test("a running cell keeps Node alive, and an idle kernel does not", async () => {
      const { host, allIsGone } = startHost(isolation, "import time\ntime.sleep(0.2)\n42");
      expect(await Promise.all([text(host.stdout), once(host, "exit")])).toEqual(["42\n", [0, null]]);
      await allIsGone();
    });

    test("the kernel's death rejects all waiting cells with one error", async () => {
      const { kernel, shell, cwd } = await open({ isolation });
      const other = await kernel.openShell();
      const cells = Promise.allSettled([shell, shell, other].map((one) => one.exec("import time; time.sleep(100)")));
      process.kill(kernel.info.pid, "SIGKILL");
      const errors = new Set((await cells).map((cell) => cell.status === "rejected" && cell.reason));
      expect([...errors]).toMatchObject([{ code: "kernel_died", message: expect.stringContaining("SIGKILL") }]);
      await expect(kernel.openShell()).rejects.toMatchObject({ code: "kernel_died" });
      await until(() => processesIn(cwd).length === 0);
    });

    test("the environment is an allowlist", async () => {
      vi.stubEnv("OPENAI_API_KEY", "dummy");
      onTestFinished(() => void vi.unstubAllEnvs());
      const { shell } = await open({ isolation, env: { MINE: "1" } });
      expect(await value(shell, "import os\nos.getenv('OPENAI_API_KEY'), os.getenv('MINE')")).toBe("(None, '1')");
    });
  });
}

describe.skipIf(!python)("starting", () => {
  test.skipIf(!canIsolate)("a shared sandbox confines the kernel, and stays open after it", async () => {
    const [workspace, outside] = [tempDir(), join(tempDir(), "private")];
    writeFileSync(outside, "");
    await using sandbox = await createSandbox({ workspace });
    const kernel = await startKernel({ python, sandbox });
    const code = `import os\nopen('made', 'w').close()\nos.path.exists('${outside}')`;
    expect([kernel.info.isolated, await value(await kernel.openShell(), code)]).toEqual([true, "False"]);
    await kernel.close();
    expect(readdirSync(sandbox.tempDir).filter((name) => name.startsWith("fairlead-kernel"))).toEqual([]);
    expect(await sandbox.spawn("test", ["-f", "made"]).exited).toMatchObject({ code: 0 });
  });

  test("an abandoned folder is swept, and a live kernel's is not", async () => {
    const TMPDIR = tempDir();
    const abandoned = join(TMPDIR, "fairlead-kernel-1-dead");
    mkdirSync(join(abandoned, "tmp"), { recursive: true });
    await open({ isolation: "off", env: { TMPDIR } });
    await open({ isolation: "off", env: { TMPDIR } });
    expect([existsSync(abandoned), readdirSync(TMPDIR).length]).toEqual([false, 2]);
  });

  test("a failure names its cause", async () => {
    for (const [options, code, message] of [
      [{ python: "/no/such/python" }, "start_failed", "/no/such/python"],
      [
        { python: undefined, command: ["sh", "-c", "echo broken >&2; exit 7"] },
        "start_failed",
        "(exit status 7):\nbroken",
      ],
      [{ python: undefined, command: ["sh", "-c", "cat <&3"], startTimeoutMs: 50 }, "start_failed", "startTimeoutMs"],
      [{ preload: ["missing_module"] }, "start_failed", "No module named 'missing_module'"],
      [{ maxShells: 0 }, "invalid_option", "maxShells"],
    ] as const) {
      await expect(open(options)).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
    }
    const signal = AbortSignal.timeout(50);
    await expect(open({ python: undefined, command: ["sh", "-c", "cat <&3"], signal })).rejects.toThrow("timeout");
  });

  test("limits refuse, and the kernel goes on", async () => {
    const { kernel, shell } = await open({ maxShells: 2 });
    const branch = await shell.fork();
    await expect(shell.fork()).rejects.toMatchObject({ code: "too_many_shells" });
    await branch.close();
    await kernel.openShell();
    await expect(shell.exec("#".repeat(2 ** 26))).rejects.toMatchObject({ code: "cell_too_large" });
    expect(await value(shell, "from fairlead.tools import echo\nawait echo()")).toBe("{}");
  });
});
