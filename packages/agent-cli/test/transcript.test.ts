import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  globSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { resolveProfile } from "../src/profiles.ts";
import { Transcript } from "../src/transcript.ts";

const LAYOUT = { conversation: ["talk", "db"], mainFile: "{id}.jsonl" };

function start(entries: unknown[] = []) {
  const [folder, transcript] = [tempDir(), new Transcript(JSON.parse(JSON.stringify(entries)))];
  transcript.setId("main");
  transcript.unpack(folder, LAYOUT);
  mkdirSync(join(folder, "talk"), { recursive: true });
  const add = (name: string, bytes: string | Uint8Array) => appendFileSync(join(folder, name), bytes);
  const files = () => {
    const names = globSync("**", { cwd: folder }).filter((name) => statSync(join(folder, name)).isFile());
    return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "latin1")]));
  };
  return { folder, transcript, add, files };
}

test("any series of writes comes back byte for byte, but for a log's unfinished line", async () => {
  const step = fc.record({
    name: fc.constantFrom("talk/main.jsonl", "talk/note.md", "db"),
    does: fc.constantFrom("add", "add", "replace", "remove", "restart"),
    bytes: fc.oneof(fc.uint8Array({ maxLength: 9 }), fc.constantFrom("é\n", "\n", "😀", "\ufeff")),
    looks: fc.boolean(),
  });
  const whole = (files: Record<string, string>) =>
    Object.entries(files)
      .map(([name, text]) => [name, name.endsWith(".jsonl") ? text.slice(0, text.lastIndexOf("\n") + 1) : text])
      .filter(([, text]) => text)
      .sort(([a], [b]) => a!.localeCompare(b!));
  const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
    let now = start([{ told: 0, isAll: true }]);
    for (const { name, does, bytes, looks } of steps) {
      const path = join(now.folder, name);
      if (does === "remove" && !name.endsWith(".jsonl")) rmSync(path, { force: true });
      else if (does === "replace" && !name.endsWith(".jsonl")) writeFileSync(path, bytes);
      else now.add(name, bytes);
      if (looks || does === "remove" || does === "restart") now.transcript.capture();
      if (does === "restart") now = start(now.transcript.entries);
    }
    now.transcript.capture();
    expect(whole(start(now.transcript.entries).files())).toEqual(whole(now.files()));
  });
  await fc.assert(property, { numRuns: 150 });
});

test("a checkpoint holds only what is new in a file", () => {
  const { transcript, add } = start();
  for (const name of ["talk/main.jsonl", "db"]) add(name, "old\n");
  transcript.capture();
  const before = transcript.entries.length;
  for (const name of ["talk/main.jsonl", "db"]) add(name, "new\n");
  transcript.capture();
  expect(transcript.entries.slice(before)).toMatchObject([{ text: "new\n" }, { text: "new\n" }]);
});

test("a fact is untold until something later is in the main conversation's file", () => {
  const { transcript, add } = start();
  transcript.addFact("user", "the task");
  transcript.addFact("subagent", "helped");
  transcript.mark("call_later", transcript.factCount);
  transcript.addFact("agent", "the later call");
  add("talk/helper.json", "call_later");
  transcript.capture();
  expect([transcript.hasHistory, new Transcript(transcript.entries).untold()]).toEqual([
    false,
    expect.stringContaining("the task"),
  ]);
  // With no history the program starts afresh, so it must not find its files.
  expect(start(transcript.entries).files()).toEqual({});

  add("talk/main.jsonl", "call_later\n");
  transcript.capture();
  expect(new Transcript(transcript.entries).untold()).toMatch(/:\n- A sub-agent's call: helped\n- the later call]/);
  transcript.tellAll();
  expect(new Transcript(transcript.entries).untold()).toBe("");
});

test.each(["removed", "begun again"])("a conversation that a command has %s is kept as it was", (how) => {
  const { folder, transcript, add } = start([{ told: 0, isAll: true }]);
  add("talk/main.jsonl", "the beginning\n");
  transcript.capture();
  rmSync(join(folder, "talk/main.jsonl"));
  if (how !== "removed") add("talk/main.jsonl", "later\n");
  transcript.addFact("agent", "rm -rf");
  transcript.capture();
  transcript.tellAll();
  const next = start(transcript.entries);
  expect([next.files(), next.transcript.untold()]).toEqual([
    { "talk/main.jsonl": "the beginning\n" },
    expect.stringContaining("rm -rf"),
  ]);
});

test("links and pipes among the files are not followed", () => {
  const [{ folder, transcript }, outside] = [start(), tempDir()];
  writeFileSync(join(outside, "secret"), "secret");
  symlinkSync(outside, join(folder, "talk/folder"));
  symlinkSync(join(outside, "secret"), join(folder, "db"));
  execFileSync("mkfifo", [join(folder, "talk/pipe")]);
  expect(transcript.capture()).toEqual([]);
});

test.each([[{ role: "user", content: "hi" }], [{ file: "../outside", text: "x" }]])(
  "%j is no entry of this agent's",
  (entry) => {
    expect(() => new Transcript([entry])).toThrow("begun with another agent");
  },
);

test("an id that would pass for a flag is not taken", () => {
  const transcript = new Transcript();
  transcript.setId("--settings=x");
  expect(transcript.id).toBeUndefined();
});

test("a note that a call has started does not make Claude's conversation whole", () => {
  const [folder, transcript] = [tempDir(), new Transcript()];
  transcript.addFact("user", "the task");
  transcript.setId("id");
  transcript.unpack(folder, resolveProfile("claude"));
  transcript.mark("call_1", 1);
  mkdirSync(join(folder, "projects"));
  const after = (line: object) => {
    appendFileSync(join(folder, "projects/id.jsonl"), `${JSON.stringify(line)}\n`);
    transcript.capture();
    return [transcript.hasHistory, transcript.untold().includes("the task")];
  };
  expect(after({ type: "call-started", toolUseId: "call_1" })).toEqual([false, true]);
  expect(after({ type: "assistant", message: { role: "assistant", content: [{ id: "call_1" }] } })).toEqual([
    true,
    false,
  ]);
});

test("Codex's event about a reply does not pass for the reply", () => {
  const [folder, transcript] = [tempDir(), new Transcript()];
  transcript.setId("t");
  transcript.unpack(folder, resolveProfile("codex"));
  transcript.mark("All done", 0);
  mkdirSync(join(folder, "sessions"));
  const isCaughtUp = ["event_msg", "response_item"].map((type) => {
    appendFileSync(join(folder, "sessions/t.jsonl"), `${JSON.stringify({ type, payload: { text: "All done" } })}\n`);
    transcript.capture();
    return transcript.isCaughtUp;
  });
  expect(isCaughtUp).toEqual([false, true]);
});
