import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { startWatchdog } from "../src/children/watchdog.ts";

const NAMES = ["plain", " two  spaces ", "new\nline", "back\\0101slash", "$(touch x)*", "naïve ā"];

const shells = () =>
  spawnSync("ps", ["-A", "-ww", "-o", "ppid=,args="], { encoding: "utf8" })
    .stdout.split("\n")
    .filter((line) => Number.parseInt(line) === process.pid && line.includes("trap '' HUP")).length;

test("many watchdogs are one process, and each removes only its own folder when it closes", async () => {
  const root = tempDir();
  const watchdogs = NAMES.map((name) => (mkdirSync(join(root, name)), startWatchdog(join(root, name))));
  for (const [at, watchdog] of watchdogs.entries()) {
    expect(shells()).toBe(1);
    await Promise.all([watchdog.close(), watchdog.close()]);
    expect(readdirSync(root).sort()).toEqual(NAMES.slice(at + 1).sort());
  }
  expect(shells()).toBe(0);
});

test("a killed host's folders go, but not one whose watchdog had closed", async () => {
  const root = tempDir();
  const script = `
    import { mkdirSync } from "node:fs";
    import { startWatchdog } from ${JSON.stringify(import.meta.resolve("../src/children/watchdog.ts"))};
    const watch = (name) => [startWatchdog(process.cwd() + "/" + name), mkdirSync(name)][0];
    const [closed, replaced] = ["closed", "replaced", ...${JSON.stringify(NAMES)}].map(watch);
    for (const watchdog of [closed, replaced]) await watchdog.close();
    mkdirSync("closed");
    watch("last");
    process.kill(process.pid, "SIGKILL");`;
  expect(() => execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: root })).toThrow(
    expect.objectContaining({ signal: "SIGKILL" }),
  );
  await until(() => !readdirSync(root).includes(NAMES.at(-1)!));
  expect(readdirSync(root)).toEqual(["closed"]);
});

test("closing kills a daemon that has inherited the variable, and no other", async () => {
  const [heir, other] = ["HEIRLOOM_A", "HEIRLOOM_B"].map((name) =>
    spawn(process.execPath, ["-e", "console.log(); setInterval(() => {}, 1e3)"], {
      detached: true,
      env: { [`${name}_${process.pid}`]: "1" },
    }),
  );
  onTestFinished(() => [heir, other].forEach((child) => child!.kill("SIGKILL")));
  await Promise.all([heir, other].map((child) => once(child!.stdout, "data")));
  const exits = Promise.all([heir, other].map((child) => once(child!, "exit")));
  await startWatchdog(undefined, [], `HEIRLOOM_A_${process.pid}`).close();
  other!.kill("SIGTERM");
  expect((await exits).map(([, signal]) => signal)).toEqual(["SIGKILL", "SIGTERM"]);
});
