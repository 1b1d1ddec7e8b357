import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { isAlive, tempDir, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { type Child, createSandbox, probeIsolation, spawnChild } from "../src/index.ts";
import { modes, open, put, setEnv, sh } from "./helpers.ts";

const ready = (child: Child) => once(child.stdout, "data");
// The pipe ends only once the grandchild that holds it is dead too.
const TREE = "sleep 300 & echo ready; wait";

for (const { isolation, skip } of modes) {
  describe.skipIf(skip)(`isolation ${isolation}`, () => {
    test("only allowlisted and named variables reach a child", async () => {
      setEnv("OPENAI_API_KEY", "dummy-secret");
      setEnv("HTTPS_PROXY", "http://me:dummy-secret@localhost:1");
      setEnv("HTTP_PROXY", "http://localhost:1");
      setEnv("WANTED", "yes");
      const sandbox = await open({ isolation, network: true, passEnv: ["WANTED"], env: { GIVEN: "a b" } });
      const seen = await sh(sandbox, "env");
      expect(seen).not.toContain("dummy-secret");
      expect(seen.split("\n")).toEqual(
        expect.arrayContaining(["WANTED=yes", "GIVEN=a b", "HTTP_PROXY=http://localhost:1"]),
      );
      expect(await text(sandbox.spawn("printenv", ["odd-name"], { env: { "odd-name": "1" } }).stdout)).toBe("1\n");
    });

    test("extra descriptors carry both directions, and the watchdog's is closed", async () => {
      const script = 'read x <&3; echo "got $x" >&3; (: >&4) 2>/dev/null || exit 7';
      const child = (await open({ isolation })).spawn("sh", ["-c", script], {
        stdio: ["ignore", "ignore", "ignore", "pipe"],
      });
      child.pipe(3).write("hi\n");
      expect(await text(child.pipe(3))).toBe("got hi\n");
      expect(await child.exited).toEqual({ code: 7, signal: null });
      expect(() => child.stdout).toThrow("not a pipe");
    });

    test("stop goes from stdin to SIGTERM to SIGKILL", async () => {
      const sandbox = await open({ isolation });
      expect(await sandbox.spawn("cat").stop({ graceMs: 30_000 })).toEqual({ code: 0, signal: null });
      const tidy = sandbox.spawn("sh", ["-c", `trap 'exit 5' TERM; ${TREE}`], { stdio: ["ignore"] });
      await ready(tidy);
      expect(await tidy.stop({ graceMs: 30_000 })).toEqual({ code: 5, signal: null });
      const stubborn = sandbox.spawn("sh", ["-c", `trap '' TERM; ${TREE}`]);
      await ready(stubborn);
      expect(await stubborn.stop({ graceMs: 20 })).toEqual({ code: null, signal: "SIGKILL" });
    });

    test("signals reach the program, even while it starts", async () => {
      const sandbox = await open({ isolation });
      const child = sandbox.spawn("sh", ["-c", `trap 'exit 9' INT; ${TREE}`]);
      await ready(child);
      child.kill("SIGINT");
      expect((await child.exited).code).toBe(9);
      const early = sandbox.spawn("sleep", ["300"]);
      early.kill();
      expect(await early.exited).toEqual({ code: null, signal: "SIGTERM" });
    });

    test("SIGKILL of the pid ends the tree at any moment", async () => {
      const sandbox = await open({ isolation });
      for (let delayMs = 0; delayMs < 24; delayMs += 2) {
        const child = sandbox.spawn("sh", ["-c", TREE]);
        const output = text(child.stdout);
        await new Promise((resolve) => setTimeout(resolve, delayMs));
        process.kill(child.pid, "SIGKILL");
        await output;
        expect((await child.exited).signal).toBe("SIGKILL");
      }
    });

    test.each(["at once", "later"])("a host that is SIGKILLed %s leaves no process or folder", async (when) => {
      const script = `
        import { createSandbox, spawnChild } from ${JSON.stringify(new URL("../src/index.ts", import.meta.url).href)};
        const sandbox = await createSandbox({ isolation: "${isolation}" });
        console.log(sandbox.tempDir);
        for (const start of [sandbox.spawn, spawnChild]) start("sh", ["-c", "sleep 300 & wait"], { stdio: ["ignore", "inherit"] });
        const die = () => process.kill(process.pid, "SIGKILL");
        ${when === "later" ? "setTimeout(die, 200)" : "die()"}`;
      const host = spawn(process.execPath, [put(`${tempDir()}/host.mjs`, script)]);
      const folder = (await text(host.stdout)).trim();
      expect(folder).toContain("fairlead-sandbox-");
      await until(() => !existsSync(folder));
    });

    test("temporary files last until close, which stops children", async () => {
      const sandbox = await open({ isolation });
      await sh(sandbox, "echo kept > $TMPDIR/note; mkdir -p $TMPDIR/a/b; chmod 500 $TMPDIR/a");
      expect(await sh(sandbox, "cat $TMPDIR/note")).toBe("kept");
      const child = sandbox.spawn("sleep", ["300"]);
      await sandbox.close({ graceMs: 20 });
      expect([isAlive(child.pid), existsSync(sandbox.tempDir)]).toEqual([false, false]);
      expect(() => sandbox.spawn("true")).toThrow(expect.objectContaining({ code: "closed" }));
    });

    test("a missing program or folder is named", async () => {
      const sandbox = await open({ isolation });
      expect(() => sandbox.spawn("no-such-program")).toThrow(
        expect.objectContaining({ code: "program_not_found", message: expect.stringContaining("no-such-program") }),
      );
      expect(() => sandbox.spawn("true", [], { cwd: "nowhere" })).toThrow("nowhere is not a folder");
    });
  });
}

test("spawnChild cleans the environment and passes arguments as they are", async () => {
  setEnv("OPENAI_API_KEY", "dummy-secret");
  const child = spawnChild("sh", ["-c", 'printf "%s|%s" "$OPENAI_API_KEY" "$0"', "$(x) 'y'"]);
  expect(await text(child.stdout)).toBe("|$(x) 'y'");
  await child.exited;
});

test.skipIf(process.platform !== "linux").each([
  ["missing", "not on PATH"],
  ["broken", "no namespaces"],
])("with bubblewrap %s, auto warns and required refuses", async (state, reason) => {
  const folder = setEnv("PATH", tempDir());
  if (state === "broken") put(`${folder}/bwrap`, "#!/bin/sh\necho no namespaces >&2; exit 1", 0o755);
  expect(await open({ isolation: "auto" })).toMatchObject({
    isolated: false,
    warning: expect.stringContaining(reason),
  });
  await expect(createSandbox({ isolation: "required" })).rejects.toMatchObject({ code: "isolation_unavailable" });
});

test.skipIf(process.platform !== "linux")(
  "when AppArmor is in the way, the fix is the profile's commands",
  async () => {
    const bwrap = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    put(`${setEnv("PATH", tempDir())}/bwrap`, bwrap, 0o755);
    expect(await probeIsolation()).toMatchObject({
      fix: expect.stringMatching(/apparmor-profiles.*bwrap-userns-restrict.*apparmor_parser -r/),
    });
  },
);

test("a host that is SIGKILLed as the sandbox's folder is made leaves none", async () => {
  const script = `
    import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const { mkdirSync } = fs;
    fs.mkdirSync = (...args) => (mkdirSync(...args), process.kill(process.pid, "SIGKILL"));
    syncBuiltinESMExports();
    const { createSandbox } = await import(${JSON.stringify(new URL("../src/index.ts", import.meta.url).href)});
    await createSandbox();`;
  const env = { ...process.env, TMPDIR: tempDir() };
  const host = spawn(process.execPath, [put(`${tempDir()}/host.mjs`, script)], { env });
  expect(await once(host, "exit")).toEqual([null, "SIGKILL"]);
  await until(() => readdirSync(env.TMPDIR).length === 0);
});
