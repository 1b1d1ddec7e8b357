import { applyPatch } from "diff";
import { expect, test } from "vitest";
import { textHunks } from "../src/patch/text.ts";
import { bytesOf, place } from "./support/place.ts";
import { seeded } from "./support/trees.ts";

const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
const PNG = Buffer.from("89504e470d0a1a0a00", "hex");

test("hunks turn any text into any other, with few changes or many", () => {
  const random = seeded(1);
  for (let round = 0; round < 300; round++) {
    const [kinds, length, odds] = [[2, 9, 5000][random(3)]!, [4, 40, 400][random(3)]!, 1 + random(12)];
    const old = Array.from({ length: random(length) }, () => `${random(kinds)}\n`);
    const next = old.map((line) => (random(odds) ? line : [``, `${random(kinds)}\n`, `${line}new\n`][random(3)]));
    const [before, after] = [old, next].map((all) => all.join("") + ["", "end"][random(2)]) as [string, string];
    expect(before === after ? after : applyPatch(before, textHunks(before, after))).toBe(after);
  }
});

test("a review reads as a code review tool's, whatever the names, encodings and line ends", async () => {
  const source = lines(20, (n) => `source ${n}`);
  const { snapshots, take, write, sh } = await place({
    crlf: "a\r\nb\r\n",
    ends: "a\n",
    "old/é": "same\n",
    source,
    long: lines(12_000, (n) => `line ${n}`),
    run: "x\n",
  });
  write({ latin: Buffer.from("caf\xe9\n", "latin1"), "dot.png": PNG });
  const from = await take();
  sh("mv old new; rm source; chmod 755 run");
  write({
    crlf: "a\r\nB\r\n",
    ends: "a\r\n",
    edited: `${source}more\n`,
    long: lines(12_000, (n) => (n % 10 ? `line ${n}` : `changed ${n}`)),
    latin: Buffer.from("th\xe9\n", "latin1"),
    "dot.png": Buffer.concat([PNG, PNG]),
  });
  const steps = [{ from, to: await take() }];
  const image = expect.stringMatching(/^data:image\/png;base64,/);
  expect(await snapshots.review(steps)).toMatchObject([
    { path: "crlf", diff: { hunks: [{ lines: [" a", "-b", "+B"] }], notes: [] } },
    { path: "dot.png", diff: { images: { before: image, after: image } } },
    { path: "edited", movedFrom: "source", added: 1, removed: 0 },
    { path: "ends", diff: { hunks: [], notes: ["Line ends changed from LF to CRLF"] } },
    { path: "latin", diff: { hunks: [{ lines: ["-café", "+thé"] }] } },
    { path: "long", added: 1200, removed: 1200 },
    { path: "new/é", movedFrom: "old/é", added: 0, removed: 0 },
    { path: "run", diff: { notes: [expect.stringMatching(/mode changed .* to 755/)] } },
  ]);
  expect((await bytesOf(snapshots.patch(steps))).toString().match(/^-line/gm)).toHaveLength(1200);

  const unread = (await snapshots.review(steps, { maxBytes: 100_000 })).filter(({ diff }) => !diff);
  expect(unread.map(({ path }) => path)).toEqual(["long"]);
  const [whole, ...others] = await snapshots.review(steps, { path: "edited", context: 99 });
  expect([whole!.diff!.hunks[0]!.lines.length, others]).toEqual([21, []]);
});

test("an edit is shown against the present file, unless that is excluded, elsewhere or no match", async () => {
  const { open, workspace, sh } = await place({ "src/f": "a\r\nb\r\nb\r\n", secret: "a\n" });
  sh("ln -s src link; ln -s secret alias");
  const snapshots = await open({ exclude: [`${workspace}/secret`] });
  const linesOf = async (path: string, oldText?: string) =>
    (await snapshots.reviewEdit({ path, oldText, newText: "$&\n" }))?.diff!.hunks[0]!.lines;
  expect(await linesOf("src/f", "a\n")).toEqual(["-a", "+$&", " b", " b"]);
  expect(await linesOf("new/f")).toEqual(["+$&"]);
  for (const path of ["secret", "alias", "link/f", "../work/secret", "/secret", "src"])
    expect(await linesOf(path), path).toBeUndefined();
  expect([await linesOf("src/f", "b"), await linesOf("src/f", "c")]).toEqual([undefined, undefined]);
});

test("with paths, only those go back, and a folder goes with its last file", async () => {
  const { snapshots, take, write, sh } = await place({ kept: "old" });
  const to = await take();
  write({ kept: "new", "dir/a": "", "dir/b": "" });
  const steps = [{ from: await take(), to }];
  await snapshots.apply(steps, { paths: ["dir/a"] });
  expect(sh("ls dir")).toBe("b\n");
  await snapshots.apply(steps, { paths: ["dir/b"] });
  expect(sh("ls; cat kept")).toBe("kept\nnew");
});
