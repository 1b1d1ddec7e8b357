import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { readFrames } from "../src/index.ts";

function startPeer(request: string) {
  const child = spawn(process.execPath, [join(import.meta.dirname, "fixtures/stdio-peer.ts")]);
  onTestFinished(() => void child.kill());
  child.stdin.write(`${JSON.stringify({ type: "note", text: request })}\n`);
  return { child, stderr: text(child.stderr), exit: once(child, "exit") };
}

test("in-process writes go to stderr, and a raw write costs no frame", async () => {
  const { child, stderr } = startPeer("noise");
  const junk: unknown[] = [];
  const frames = readFrames(child.stdout, { framing: "ndjson", onError: (error) => junk.push(error.excerpt) });
  expect((await frames.next()).value).toEqual({ type: "note", text: "noise" });
  child.stdin.end();
  expect(junk).toEqual(["raw"]);
  expect(await stderr).toContain("log\n{ dir: 1 }\nwrite");
});

test("a large last frame reaches a slow reader whole", async () => {
  const { child } = startPeer("last");
  await once(child.stdout, "readable");
  await sleep(100);
  expect(JSON.parse(await text(child.stdout)).text).toHaveLength(2 ** 20);
});

test("a reader that has gone closes the channel instead of crashing the process", async () => {
  const { child, stderr, exit } = startPeer("echo");
  child.stdout.destroy();
  expect(await exit).toEqual([0, null]);
  expect(await stderr).toContain("The connection broke: write EPIPE");
});
