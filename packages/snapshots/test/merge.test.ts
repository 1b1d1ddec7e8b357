import { closeSync, fstatSync, openSync } from "node:fs";
import { join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { fromLsof } from "../src/restore/open-files.ts";
import { place } from "./support/place.ts";
import { seeded } from "./support/trees.ts";

const SEED = Number(process.env.FAIRLEAD_SEED ?? 1);

async function undoAfter(start: string, own: string, later: string) {
  const { snapshots, take, write, read } = await place({ f: start });
  const to = await take();
  write({ f: own });
  const from = await take();
  write({ f: later });
  return snapshots.apply([{ from, to }]).then(
    () => read("f"),
    ({ code }) => (read("f") === later ? code : "changed, and refused"),
  );
}

test.each([
  ["the next line", "a\nb\n", "A\nb\n", "A\nB\n", "a\nB\n"],
  ["Windows line ends", "a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "A\r\nb\r\nC\r\n", "a\r\nb\r\nC\r\n"],
  ["no last line end", "a\nb", "A\nb", "A\nb\nc", "a\nb\nc"],
  ["the same line", "a\nb\n", "A\nb\n", "AA\nb\n", "conflict"],
  ["a line among the added ones", "a\n", "a\n1\n2\n", "a\n1\nmine\n2\n", "conflict"],
  ["a binary file", "\0\na\nb\n", "\0\nA\nb\n", "\0\nA\nB\n", "conflict"],
])("an undo beside a later edit: %s", async (_name, start, own, later, expected) => {
  expect(await undoAfter(start, own, later)).toBe(expected);
});

test("an undo keeps every later edit of other lines, and takes back every own one", async () => {
  const random = seeded(SEED);
  for (let round = 0; round < 40; round++) {
    const lines = Array.from({ length: 1 + random(12) }, (_, n) => {
      const edited = ["", `new ${n}\n`, `new ${n}\nmore ${n}\n`][random(3)];
      return { old: `old ${n}\n`, edited, by: ["no one", "session", "user"][random(3)], end: `end ${n}\n` };
    });
    const text = (...who: string[]) =>
      lines.map(({ old, edited, by, end }) => (who.includes(by) ? edited : old) + end).join("");
    expect(await undoAfter(text(), text("session"), text("session", "user"))).toBe(text("user"));
  }
});

test.skipIf(!hasProgram("lsof"))(
  "lsof, which macOS uses, tells a file that is written from one that is read",
  async () => {
    const { workspace } = await place({ r: "", w: "" });
    const fds = ["r", "w"].map((flag) => openSync(join(workspace, flag), flag));
    const open = await fromLsof();
    expect(fds.map((fd) => open.has(`${fstatSync(fd).dev} ${fstatSync(fd).ino}`))).toEqual([false, true]);
    fds.forEach((fd) => closeSync(fd));
  },
);

test("a file that stays open is undone through a look at which only its time had changed", async () => {
  const { snapshots, sh, read } = await place({ log: "old\n" });
  const tracker = snapshots.track({ owner: "o", name: "s" });
  const look = async () => (await tracker.look({ since: undefined, suspects: [], snapshot: "none" })).steps;
  const steps = await look();
  const follow = await tracker.willWrite("job", { action: "change", path: "log" });
  for (const command of ["echo 1 >> log", "touch -t 203001010000 log", "echo 2 >> log"]) {
    sh(command);
    steps.push(...(await look()));
  }
  follow?.({ type: "done" });
  const back = steps.toReversed().map(({ from, to, edits }) => ({ from: to, to: from, edits, isBack: true as const }));
  expect([(await snapshots.apply(back)).lost, read("log")]).toEqual([[], "old\n"]);
});
