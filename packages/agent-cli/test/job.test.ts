import { spawnChild } from "@fairlead/sandbox";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { asJob, Job } from "../src/job.ts";

function start(script: string) {
  const child = spawnChild(...asJob("bash", ["--norc", "-c", script]), {
    stdio: ["pipe", "pipe", "ignore", "pipe", "pipe"],
  });
  const seen = { output: "", suspensions: 0 };
  child.stdout.on("data", (text: Buffer) => (seen.output += text));
  return { child, seen, job: new Job(child, () => seen.suspensions++) };
}

test("a program that suspends itself is reported, goes on, and gives its own status", async () => {
  const { child, seen } = start("kill -TSTP 0; kill -STOP 0; kill -TSTP $$; exit 5");
  expect([(await child.exited).code, seen.suspensions]).toEqual([5, 3]);
});

test("it outlasts freezes and signals that follow each other closely", async () => {
  const { child, seen, job } = start("echo ready; exec cat");
  await until(() => seen.output);
  for (let round = 0; round < 50; round++) {
    await job.frozen(async () => job.signal("SIGWINCH"));
    job.signal("SIGWINCH");
  }
  child.stdin.end();
  expect([(await child.exited).code, seen.suspensions]).toEqual([0, 0]);
});
