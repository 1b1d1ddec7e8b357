// The parts of the CLI runtimes that need no CLI. The rest is in the *.contract.ts files.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, tempDir, until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Spares } from "../src/claude/spares.ts";
import { eraseTranscript } from "../src/claude/transcripts.ts";
import { polledLimits, streamLimits } from "../src/claude/wire.ts";
import { claudeRuntime } from "../src/claude.ts";
import { openWorkspace } from "../src/cli/workspace.ts";
import { codexRuntime } from "../src/codex.ts";
import { createPool } from "../src/index.ts";
import { failure, longSpec } from "./support/specs.ts";

function standIn(script: string) {
  const stateDir = tempDir();
  const command = join(stateDir, "cli");
  writeFileSync(command, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { command, stateDir, model: "m", auth: { apiKey: "dummy" } };
}

test.each([claudeRuntime, codexRuntime])("a missing program is named", async (runtime) => {
  const options = standIn("");
  await using pool = createPool({ runtime: runtime({ ...options, command: `${options.command}-missing` }) });
  const error = await failure(pool.decide(longSpec(), { input: "a" }));
  expect(error).toMatchObject({
    reason: "unavailable",
    dispatch: "not_dispatched",
    message: expect.stringContaining("cli-missing"),
  });
});

test("a Claude CLI that would expand @file is refused", async () => {
  await using pool = createPool({ runtime: claudeRuntime(standIn("echo '2.1.99 (Claude Code)'")) });
  expect((await failure(pool.prime(longSpec()))).message).toContain("2.1.248 or later");
});

test("a process that ignores SIGTERM is killed once its caller has left", async () => {
  const options = standIn(`[ "$1" = --version ] && exec echo 9.0.0\ntrap '' TERM\necho $$ >"$0.pid"\nexec sleep 600`);
  await using pool = createPool({ runtime: claudeRuntime(options) });
  const controller = new AbortController();
  const priming = failure(pool.prime(longSpec(), { signal: controller.signal }));
  const pidFile = `${options.command}.pid`;
  const pid = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")));
  controller.abort();
  expect((await priming).reason).toBe("aborted");
  await until(() => !isAlive(pid));
});

test("Codex launches pause after three failures", async () => {
  const options = standIn('echo >>"$0.runs"; echo broken >&2; exit 1');
  await using pool = createPool({ runtime: codexRuntime(options) });
  for (let round = 0; round < 5; round++) expect((await failure(pool.prime(longSpec()))).message).toContain("broken");
  expect(readFileSync(`${options.command}.runs`, "utf8")).toHaveLength(3);
});

test("a sweep deletes what a dead owner recorded, and nothing beside it or of an owner that may live", async () => {
  const [stateDir, sharedHome] = [tempDir(), tempDir()];
  const project = join(sharedHome, "projects", "a-b");
  mkdirSync(project, { recursive: true });
  const open = () =>
    openWorkspace({ stateDir, runtime: "claude", sharedHome }, (id) => eraseTranscript(sharedHome, id));
  const deadPid = spawnSync("true").pid;
  const kept = [`${randomUUID()}.jsonl`];
  writeFileSync(join(project, kept[0]!), "");
  for (const [changes, isKept] of [
    [{ pid: deadPid }, false],
    [{ boot: "" }, true],
    [{ boot: "before" }, false],
    [{}, true],
    [{ pid: deadPid, host: "elsewhere" }, true],
    [{ pid: deadPid, pidNamespace: "container" }, true],
  ] as const) {
    const [workspace, id] = [await open(), randomUUID()];
    await workspace.record(id);
    writeFileSync(join(project, `${id}.jsonl`), "");
    const ownerFile = join(workspace.path, "owner.json");
    writeFileSync(ownerFile, JSON.stringify({ ...JSON.parse(readFileSync(ownerFile, "utf8")), ...changes }));
    if (isKept) kept.push(`${id}.jsonl`);
  }
  await (await open()).sweep();
  expect(readdirSync(project).sort()).toEqual(kept.sort());
});

function countedSpares(budget: number, keys: number) {
  const idle = new Set<object>();
  const counts = { peak: 0, warm: 0 };
  const spares = new Spares(budget);
  const owners = Array.from({ length: keys }, () =>
    spares.owner(() => {
      const { promise: ended, resolve } = Promise.withResolvers<unknown>();
      const fork = {
        hasFailed: false,
        ended,
        terminate: () => Promise.resolve().then(() => resolve(idle.delete(fork))),
      };
      idle.add(fork);
      return fork;
    }),
  );
  function use(key: number) {
    const before = idle.size;
    const fork = owners[key]!.take();
    if (idle.size === before) counts.warm++;
    idle.delete(fork);
    owners[key]!.replenish();
    counts.peak = Math.max(counts.peak, idle.size);
  }
  return { owners, use, idle, counts };
}
const settle = () => new Promise(setImmediate);

test("spares never pass the budget, and all stop with their owners", async () => {
  const steps = fc.array(fc.tuple(fc.nat(5), fc.boolean()), { size: "medium" });
  const property = fc.asyncProperty(fc.nat(3), steps, async (budget, uses) => {
    const { owners, use, idle, counts } = countedSpares(budget, 6);
    for (const [key, pauses] of uses) {
      use(key);
      if (pauses) await settle();
    }
    await Promise.all(owners.map((owner) => owner.close()));
    await settle();
    expect(counts.peak).toBeLessThanOrEqual(budget);
    expect(idle.size).toBe(0);
  });
  await fc.assert(property);
});

test("keys in rotation keep their spares, and a key that turns busy gets one", async () => {
  const { use, counts } = countedSpares(2, 8);
  const run = async (keys: number[]) => {
    counts.warm = 0;
    for (const key of keys) {
      use(key);
      await settle();
    }
    return counts.warm;
  };
  expect(await run(Array.from({ length: 32 }, (_, index) => index % 8))).toBe(6);
  expect(await run([5, 5, 5, 5])).toBe(3);
});

test("Claude's two spellings of a limit read the same, and another model's window does not block", () => {
  const window = { id: "five_hour", usedPercent: 100, resetsAt: 2e12 };
  const full = { utilization: 100, resets_at: new Date(2e12).toISOString() };
  const expected = { windows: [window], blocked: true, resetsAt: 2e12 };
  expect(streamLimits({ status: "rejected", rateLimitType: "five_hour", utilization: 1, resetsAt: 2e9 })).toEqual(
    expected,
  );
  expect(polledLimits({ rate_limits: { five_hour: full, seven_day: null } }, "sonnet")).toEqual(expected);
  expect(polledLimits({ rate_limits: { seven_day_opus: full } }, "sonnet")?.blocked).toBe(false);
  expect(polledLimits({ rate_limits: { seven_day_opus: full } }, "claude-opus-5")?.blocked).toBe(true);
  expect(polledLimits({ rate_limits_available: false, rate_limits: null }, "sonnet")).toBeUndefined();
});
