import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { canIsolate, KEY, newUser } from "./support/user.ts";

test.skipIf(!canIsolate || !hasProgram("python3"))("a sound machine passes, and no key is shown", async () => {
  const { status, stdout } = await (await newUser()).cli(["doctor"], {
    env: { HOME: process.env.HOME!, FAIRLEAD_STATE: "state" },
  }).done;
  expect([status, stdout.match(/^ok +\w+/gm)?.length, stdout.includes(KEY)]).toEqual([0, 6, false]);
  expect(stdout).toMatch(/Limits +--sandbox-memory is held by a (cgroup|resource limit)/);
});

test("it says so if writes cannot be traced", async () => {
  const { stdout } = await (await newUser()).cli(["doctor"], { env: { FAIRLEAD_TRACE_WRITES: "0" } }).done;
  expect(stdout).toMatch(/warning Undo +commands' writes cannot be traced: FAIRLEAD_TRACE_WRITES is 0/);
});

test("a python3 that hangs is a warning, and the other checks go on", async () => {
  const user = await newUser();
  const bin = join(user.root, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "python3"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
  const { stdout } = await user.cli(["doctor"], { env: { PATH: `${bin}:${process.env.PATH}` } }).done;
  expect(stdout).toMatch(/warning Python +python3 did not answer[^]*ok +State/);
});

test("each thing that is wrong comes with its fix", async () => {
  const user = await newUser();
  const bin = join(user.root, "bin");
  mkdirSync(bin);
  symlinkSync("/bin/sh", join(bin, "sh"));
  writeFileSync(join(user.project, "a-file"), "");
  const env = { PATH: bin, OPENAI_API_KEY: "", ANTHROPIC_API_KEY: "" };
  const { status, stdout } = await user.cli(["doctor", "--state", "a-file"], { env }).done;
  expect(stdout).toMatch(
    /warning Python.*\n +Fix: install Python.*\nfailed +Isolation.*\n +Fix: .*bubblewrap.*\n.*Undo.*\nwarning Keys.*\n +Fix: set.*\nfailed +State.*a-file.*\n +Fix: /,
  );
  expect(status).toBe(1);
});

test("with an empty HOME, a project's files are not taken for the user's config", async () => {
  const user = await newUser();
  mkdirSync(join(user.project, ".config/fairlead"), { recursive: true });
  writeFileSync(join(user.project, ".config/fairlead/config.json"), "not JSON");
  const env = { HOME: "", XDG_CACHE_HOME: user.home, XDG_STATE_HOME: user.home };
  const { stderr } = await user.cli(["run", "hi", "--model", "nonsense"], { env }).done;
  expect(stderr).toMatch(/^fairlead: .*nonsense/);
});
