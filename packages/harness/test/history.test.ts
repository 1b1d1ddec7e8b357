import { existsSync, readdirSync, statSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSession } from "@fairlead/live-session/host";
import { openSnapshots } from "@fairlead/snapshots";
import { tempDir, until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { openHarness, openHistory, openState, removeSession } from "../src/index.ts";
import { fingerprint, project, script, sh, storeOf } from "./support/project.ts";
import { ask, setUp } from "./support/set-up.ts";

const task = (prompt: string) => JSON.stringify(["task", { prompt, ownFiles: true }]);
const apply = (name: string) => JSON.stringify(["apply_task", { task: name }]);

test("undo brings back notes, uncommitted work and a folder, and says that HEAD has moved", async () => {
  const { top, say, history } = await project("echo notes > notes; echo two >> a");
  await say("echo gone > notes; git checkout -q a; rm -r app .env\ngit add -A; GIT commit -qm oops");
  const git = fingerprint(join(top, ".git"));
  const { movedHead } = await history.undo();
  expect(sh(top, "cat notes a app/b .env deps/lib")).toBe("notes\none\ntwo\nin\nKEY=1\nlib");
  const [to, from] = sh(top, "git log --format=%H")
    .split("\n")
    .map((id) => `main at ${id.slice(0, 8)}`);
  expect([movedHead, fingerprint(join(top, ".git"))]).toEqual([{ from, to }, git]);
});

test("the patch of a session in a subfolder is one that git applies, from there or from the top", async () => {
  const { top, say, history } = await project("", { workspace: "app" });
  await say("echo more >> b; printf '\\0\\1' > bin; ln -s b link");
  const patch = join(top, "../patch");
  writeFileSync(patch, (await Array.fromAsync(history.patch())).join(""));
  const done = fingerprint(join(top, "app"));
  expect((await history.undo()).movedHead).toBeUndefined();
  sh(join(top, "app"), `git apply ${patch}`);
  expect(fingerprint(join(top, "app"))).toBe(done);
  sh(top, `git apply -R ${patch}; git diff --exit-code`);
});

test("a file that is taken back keeps others' lines, is read anew by the model, and is so in a fork and after an undo", async () => {
  const { requests, top, say, history, changed, into } = await project("seq 9 > a");
  await say("sed -i s/1/own/ a; echo new > new");
  await say(JSON.stringify(["read", { path: "a" }]));
  sh(top, "sed -i s/9/mine/ a");
  expect((await history.takeBack({ paths: ["a"] })).changes).toEqual([{ path: "a", kind: "changed" }]);
  await history.fork("f", { into });
  const ends = (folder: string) => sh(folder, "sed -n '1p;$p' a");
  expect([ends(top), ends(into), await changed()]).toEqual(["1\nmine", "1\nmine", ["new"]]);
  expect(await say(JSON.stringify(["write", { path: "a", content: "stale" }]))).toMatch(/read it again/i);
  expect(requests.at(-1)!.rawBody.match(/\[Changed back by the user: a\]/g)).toHaveLength(1);
  for (let run = 0; run < 3; run++) await history.undo();
  expect([ends(top), await changed(), existsSync(join(top, "new"))]).toEqual(["1\nmine", [], false]);
});

test("what a background job changes between calls is undone too", async () => {
  const { top, options, history } = await project();
  const job = { command: "while [ ! -e deps/go ]; do sleep 0.02; done; echo late > late; sleep 60", background: true };
  const approve = async ({ arguments: input }) => {
    if (input.command !== "true") return true;
    writeFileSync(join(top, "deps/go"), "");
    return until(() => existsSync(join(top, "late")));
  };
  await ask({ ...options, approve }, `${JSON.stringify(["bash", job])}\ntrue`);
  expect((await history.changes()).changes).toEqual([{ path: "late", kind: "added" }]);
});

test("a fork has its step's files and HEAD, the history and the ignored folders, and nothing that is hidden", async () => {
  const { top, say, history, state, into } = await project(
    "echo s > secret; echo s > deps/secret; git worktree add -q ../other",
    {
      hidden: ["secret", "deps/secret"],
    },
  );
  await say("echo two > a\nGIT commit -qam second\ngit checkout -qb side; echo three > a");
  const steps = (await Array.fromAsync(readSession(state.store, "s"))).filter(({ type }) => type === "tool_result");
  const before = fingerprint(top);
  await history.fork("f", { into, at: steps[0]!.seq });
  expect(
    sh(into, "cat a .env deps/lib; git log --format=%s; git status --short --branch; git worktree list | wc -l"),
  ).toBe("two\nKEY=1\nlib\nfirst\n## main\n M a\n1");
  expect(sh(into, "cat secret deps/secret 2>/dev/null || true")).toBe("");
  expect(await say("GIT commit -qam fork; git log --format=%s", { name: "f", workspace: into, hidden: [] })).toContain(
    "fork\nfirst",
  );
  await history.fork("g", { into: `${into}2`, copiesIgnored: false });
  expect(sh(`${into}2`, "ls; git status --short --branch")).toBe("a\napp\n## side\n M a");
  expect(fingerprint(top)).toBe(before);
});

test.each([
  ["a linked worktree", "git worktree add -qb linked ../linked", { workspace: "../linked" }, "", "linked"],
  ["a subfolder with its repository", "", { workspace: "app", repo: true }, "app", "main"],
  [
    "a repository with a submodule",
    "git clone -q . ../lib; GIT submodule -q add ../lib lib; GIT commit -qm lib",
    {},
    "lib",
    "main",
  ],
])("git works in a fork of %s, and writes nothing to the user's", async (_name, prepare, settings, place, branch) => {
  const { top, say, history, into } = await project(prepare, settings);
  await say("echo new > new");
  const before = fingerprint(top);
  const { workspace, warnings } = await history.fork("f", { into });
  expect([readFileSync(join(workspace, "new"), "utf8"), warnings]).toEqual(["new\n", []]);
  const commit =
    "echo x > x; git add x; GIT commit -qm mine; git branch --show-current; git status --short --untracked-files=no";
  expect(sh(join(into, place), commit)).toBe(branch);
  expect(fingerprint(top)).toBe(before);
});

test("a fork refuses a folder that is in the repository or has files, and a refused one leaves nothing", async () => {
  const { top, root, say, history, into } = await project("", { workspace: "app" });
  await say("true");
  await expect(history.fork("f", { into: join(top, "fork") })).rejects.toThrow("must be outside");
  await expect(history.fork("f", { into: root })).rejects.toThrow("is not empty");
  await expect(history.fork("s", { into })).rejects.toMatchObject({ code: "name_taken" });
  expect(existsSync(into)).toBe(false);
  expect((await history.fork("f", { into })).warnings).toEqual([expect.stringContaining("no git history")]);
});

test("a child with its own files returns a patch, and a conflict is reported and not merged", async () => {
  const { top, say, state, history, into } = await project();
  const answer = await say(
    [task("cat deps/lib; git log --format=%s; echo child > a"), task("echo other > a; echo new > c"), "cat a"].join(
      "\n",
    ),
  );
  expect(answer).toMatch(/^lib\nfirst\n[^]*-one\n\+child\n[^]*\|one\n?$/);
  expect(await say([apply("s.call_1"), apply("s.call_2"), apply("s")].join("\n"))).toMatch(
    /Applied to 1 file.*\|.*Nothing was applied.*too: a\..*\|.*No sub-agent/s,
  );
  expect([sh(top, "cat a"), existsSync(join(top, "c"))]).toEqual(["child", false]);
  expect((await history.changes()).changes).toEqual([{ path: "a", kind: "changed" }]);
  expect(sh(state.folder!, "find copies -type f")).toBe("");

  await history.undo();
  await history.fork("f", { into });
  await say(apply("s.call_2"), { name: "f", workspace: into });
  expect(sh(into, "cat a c")).toBe("other\nnew");
});

test.each(["a new host", "an undo"])("a waiting child's copy goes when %s aborts it", async (who) => {
  const { options, state, history } = await project();
  await using first = await openHarness({ ...options, approve: ({ name }) => name === "task" || { wait: true } });
  await first.session.send(task("true"));
  await first.session.paused();
  await first.close();
  const copies = () => readdirSync(join(state.folder!, "copies"));
  expect(copies()).toHaveLength(1);
  if (who === "an undo") await history.undo({ stop: true });
  else {
    await using second = await openHarness(options);
    await second.session.abort();
  }
  expect(copies()).toEqual([]);
});

test("a child's own files outlast its host, and removal takes them and the snapshots", async () => {
  const { options, state, top } = await project();
  const approve = ({ arguments: input }) => !String(input.command).startsWith("cat") || ({ wait: true } as const);
  for (const name of ["s", "t"]) {
    await using first = await openHarness({ ...options, approve, name });
    await first.session.send(task("echo mine > own; echo built > deps/out\ncat own deps/out"));
    await first.session.paused();
  }
  await using second = await openHarness(options);
  await second.session.answer(second.session.waits[0]!.id, true);
  expect((await second.session.wait())?.answer).toContain("mine\nbuilt");
  await second.close();
  for (const name of ["s", "t"]) await removeSession(state, name);
  const sizes = readdirSync(storeOf(state)).map((file) => statSync(join(storeOf(state), file)).size);
  expect(Math.max(...sizes)).toBeLessThan(100_000);
  const logs = (await state.store.list()).filter(({ name }) => !name.startsWith("removed/"));
  await using snapshots = await openSnapshots({ workspace: top, path: storeOf(state) });
  expect([await snapshots.owners(), readdirSync(join(state.folder!, "copies")), logs]).toEqual([[], [], []]);
});

test("a session whose store cannot be opened does not start", async () => {
  const { base } = await setUp(script);
  const state = tempDir();
  writeFileSync(join(state, "snapshots"), "in the way");
  await expect(ask({ ...base, state, snapshots: true }, "true")).rejects.toThrow("nothing could be undone");
  await expect(ask({ ...base, snapshots: true })).rejects.toThrow("Snapshots need a state");
});

// Each fixture has a project and its state, after two runs and an edit by the user between them. Never regenerate one.
test.each([3, 4])("the files of a session in journal format %i are shown, undone and redone", async (format) => {
  const root = tempDir();
  sh(root, `tar -xzf ${join(import.meta.dirname, `fixtures/files-format-${format}.tar.gz`)} --no-same-owner`);
  const workspace = join(root, "project");
  await using state = await openState(join(root, "state"));
  await using history = await openHistory({ state, name: "old", workspace });
  const done = fingerprint(workspace);
  expect((await Array.fromAsync(history.patch())).join("").match(/^[+-]\w+$/gm)).toEqual(["-1", "+first", "+x"]);
  await history.undo();
  await history.undo();
  // Only format 4 kept what snapshots leave out.
  const ignored = format === 4 ? "\ndeps/lib" : "";
  expect(sh(workspace, "cat n; find * -type f | sort")).toBe(`1\n2\n3\nuser${ignored}\nn`);
  await history.redo();
  await history.redo();
  expect(fingerprint(workspace)).toBe(done);

  const { base } = await setUp(script);
  await ask({ ...base, workspace, state, name: "old", snapshots: true }, "rm n");
  await history.undo({ yes: true });
  expect(fingerprint(workspace)).toBe(done);
});

test("a fork says so if HEAD is in a reftable that git cannot read", async () => {
  const { say, history, into } = await project("mkdir .git/reftable; echo 'ref: refs/heads/.invalid' > .git/HEAD");
  await say("true");
  expect((await history.fork("f", { into })).warnings).toEqual([expect.stringContaining("HEAD as it is now")]);
});
