import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { tempDir, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { canIsolate, modes, open, put, refusal, setUp, sh } from "./helpers.ts";

const SERVER = `node -e 'http.createServer((_, r) => r.end("served")).listen(0, "127.0.0.1", function () { console.log("port", this.address().port, "ready") })'`;
const get = (port: string) =>
  `node -e 'fetch("http://127.0.0.1:${port}").then(r => r.text(), e => e.cause.code).then(console.log)'`;
const gate = (name: string) => `until [ -e ${name} ]; do sleep 0.01; done`;

for (const { isolation, skip } of modes) {
  describe.skipIf(skip)(`jobs, isolation ${isolation}`, () => {
    test("a server starts, is reached by a later command, and stops", async () => {
      const { call } = await setUp({ isolation });
      const started = await call("bash", { command: `${SERVER} &`, background: true });
      expect(started).toEqual({ isError: false, content: "[Job 1 is running]" });
      const [, port] = /^port (\d+) ready\n\[Job 1 is running\]$/.exec(
        (await call("bash", { job: 1, until: "ready" })).content,
      )!;
      expect((await call("bash", { command: get(port!) })).content).toBe("served\n");
      const stopped = await call("bash", { job: 1, stop: true });
      expect(stopped).toEqual({ isError: false, content: expect.stringContaining("[Job 1 is over") });
    });

    test("each read gives what is new, and a wait finds text that came in pieces and colours", async () => {
      const { call, at } = await setUp({ isolation });
      const command = `printf 'one rea'; ${gate("a")}; echo dy; ${gate("b")}; echo last; exit 3`;
      expect((await call("bash", { command, background: true, until: "one" })).content).toMatch(/^one rea\n/);
      expect((await call("bash", { job: 1 })).content).toBe("[Job 1 is running]");
      put(at("a"), "");
      expect((await call("bash", { job: 1, until: "dy" })).content).toBe("dy\n[Job 1 is running]");
      put(at("b"), "");
      expect(await call("bash", { job: 1, wait: true })).toEqual({
        isError: true,
        content: "last\n[Job 1 is over. Exit code 3]",
      });
      const split = String.raw`printf '\033[32mrea\033['; sleep 0.1; echo 0mdy; sleep 300`;
      expect((await call("bash", { command: split, background: true, until: "ready" })).isError).toBe(false);
      expect(await call("bash", { command: "true", background: true, until: "x" })).toEqual(
        refusal("without printing"),
      );
    });

    test("a wait that runs out or is aborted leaves the job running, until the sandbox closes", async () => {
      const { sandbox, call } = await setUp({ isolation });
      await call("bash", { command: "sleep 300", background: true });
      expect(await call("bash", { job: 1, wait: true, timeout: 0.02 })).toEqual(refusal("timed out after 0.02 s"));
      const { content } = await call("bash", { job: 1, until: "x" }, { signal: AbortSignal.timeout(200) });
      expect(content).toMatch(/abort/i);
      expect((await call("bash", { job: 1 })).content).toBe("[Job 1 is running]");
      const waiting = call("bash", { job: 1, wait: true });
      await sandbox.close();
      expect((await waiting).content).toContain("Job 1 is over");
    });

    test("a job does not keep its host alive, and ends with it", async () => {
      const source = (name: string) => JSON.stringify(new URL(`../src/${name}.ts`, import.meta.url).href);
      const script = `
        import { createSandbox } from ${source("index")};
        import { workspaceTools } from ${source("tools")};
        const sandbox = await createSandbox({ workspace: ".", isolation: "${isolation}" });
        const input = { command: "echo up; sleep 300", background: true, until: "up" };
        await workspaceTools(sandbox)[0].execute(input, { signal: new AbortController().signal });
        console.log(sandbox.tempDir);`;
      const cwd = tempDir();
      const host = spawn(process.execPath, [put(`${cwd}/host.mjs`, script)], { cwd });
      const [[folder], [code]] = await Promise.all([once(host.stdout, "data"), once(host, "exit")]);
      expect(code).toBe(0);
      await until(() => !existsSync(String(folder).trim()));
    });
  });
}

test("jobs are limited in number and output, and a wrong id or call is explained", async () => {
  const { call } = await setUp({}, { maxJobs: 1, maxOutputBytes: 64 });
  const flood = await call("bash", { command: "seq 100000; echo end; sleep 300", background: true, until: "end" });
  expect(flood.content).toMatch(/^1\n2\n[^]{0,50}dropped; all of it is in .*\n[^]{0,40}\[Job 1 is running\]$/);
  expect(await call("bash", { command: "true", background: true })).toEqual(refusal("Stop one of these first: 1"));
  expect(await call("bash", { job: 9 })).toEqual(refusal("does not exist. Running: 1"));
  expect(await call("bash", {})).toEqual(refusal("Give a command"));
  expect(await call("bash", { command: "true", job: 3 })).toEqual(refusal("either"));
  const filledIn = { command: "echo plain", background: false, job: 0, until: "", wait: false, stop: false };
  expect((await call("bash", filledIn)).content).toBe("plain\n");
});

test.skipIf(!canIsolate)("the loopback of one sandbox is not another's", async () => {
  const { call } = await setUp({ isolation: "required" });
  const { content } = await call("bash", { command: SERVER, background: true, until: "ready" });
  expect(await sh(await open(), get(/\d+/.exec(content)![0]))).toBe("ECONNREFUSED");
});
