// Undo beside a user, other sessions and running programs, with real commands whose writes are traced.
import { closeSync, existsSync, openSync, statSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { probeIsolation, probeTracing } from "@fairlead/sandbox";
import { hasProgram, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { openHarness, waitAndCheck } from "../src/index.ts";
import { fingerprint, PAUSE, project as anyProject, sh, startHost, storeOf } from "./support/project.ts";
import { ask } from "./support/set-up.ts";

const canTrace = (await probeTracing()).available;
const canIsolate = (await probeIsolation()).available;
const calling = (name: string, input: object) => JSON.stringify([name, input]);

describe.each([
  ["required", canTrace && canIsolate],
  ["off", canTrace],
] as const)("with isolation %s", (isolation, isPossible) => {
  const it = test.skipIf(!isPossible);
  const project = (prepare = "", settings = {}) => anyProject(prepare, { isolation, ...settings });

  it("what the user saves during a command stays, even in the command's own file, and is in no diff", async () => {
    const { top, sayWhile, history, changed, patch } = await project("seq 1 9 > n");
    const saves = "echo mine > a; echo mine > new; sed -i 's/^5$/user/' n";
    await sayWhile(`sed -i 's/^1$/first/' n; echo x > made; ${PAUSE}; sed -i 's/^9$/last/' n`, saves);
    expect(await changed()).toEqual(["made", "n"]);
    expect((await patch()).match(/^[+-]\w+$/gm)).toEqual(["+x", "-1", "+first", "-9", "+last"]);
    const done = fingerprint(top);
    await history.undo();
    expect(sh(top, "ls; cat a new n").split("\n").join(" ")).toBe("a app deps n new mine mine 1 2 3 4 user 6 7 8 9");
    await history.redo();
    expect(fingerprint(top)).toBe(done);
  });

  it("the user's open database keeps every row", async () => {
    const { top, sayWhile, history } = await project();
    const db = new DatabaseSync(join(top, "app.db"));
    db.exec("PRAGMA journal_mode = WAL; CREATE TABLE rows (n)");
    const insert = async () => Array.from({ length: 10 }, () => db.exec("INSERT INTO rows VALUES (1)"));
    await insert();
    await sayWhile(`echo x > made; ${PAUSE}`, insert);
    expect((await history.undo()).changes).toEqual([{ path: "made", kind: "removed" }]);
    await insert();
    db.close();
    using reopened = new DatabaseSync(join(top, "app.db"));
    expect(reopened.prepare("SELECT count(*) AS n FROM rows").get()).toEqual({ n: 30 });
  });

  it("a file that a program has open for writing is not swapped, even by force, until it is closed", async () => {
    const { top, say, history } = await project();
    await say("echo two > a; echo x > made");
    const fd = openSync(join(top, "a"), "a");
    for (const force of [false, true])
      await expect(history.undo({ force })).rejects.toMatchObject({ code: "in_use", paths: ["a"] });
    writeSync(fd, "more\n");
    closeSync(fd);
    await history.undo();
    expect(sh(top, "cat a")).toBe("one\nmore");
  });

  it("a job's writes are the session's, and the user's beside it are not", async () => {
    const { top, options, history, changed } = await project();
    const job = { command: "while :; do echo tick; sleep 0.02; done > log", background: true };
    await using harness = await openHarness(options);
    await harness.session.prompt(calling("bash", job));
    sh(top, "echo mine > a");
    await until(() => existsSync(join(top, "log")) && statSync(join(top, "log")).size > 20);
    await harness.session.prompt("true");
    await harness.close();
    expect(await changed()).toEqual(["log"]);
    await history.undo();
    await history.undo();
    expect(sh(top, "ls; cat a")).toBe("a\napp\ndeps\nmine");
  });

  it("two sessions in one folder each have their own changes", async () => {
    const { top, say, sayWhile, history, historyOf, changed } = await project("seq 1 9 > n");
    await sayWhile(`echo s > s1; ${PAUSE}; sed -i 1s/1/s/ n`, () =>
      say("echo t > t1; sed -i 9s/9/t/ n", { name: "t" }),
    );
    expect([await changed(), await changed(await historyOf({ name: "t" }))]).toEqual([
      ["n", "s1"],
      ["n", "t1"],
    ]);
    await history.undo();
    expect(sh(top, "ls *1; sed -n '1p;9p' n")).toBe("t1\n1\nt");
  });

  it("a child's call has its own changes, and they are its parent's too", async () => {
    const { top, say, history, historyOf, changed } = await project();
    await say(`echo p > parent\n${calling("task", { prompt: "echo c > child; rm -r deps" })}`);
    expect(await changed(await historyOf({ name: "s.call_2" }))).toEqual(["child", "deps"]);
    await history.undo();
    expect(sh(top, "ls; cat deps/lib")).toBe("a\napp\ndeps\nlib");
  });

  it.each([
    ["git clean", "git clean -fdxq"],
    ["the repository's removal", "rm -rf .git"],
    ["the removal of everything", "find . -mindepth 1 -delete"],
    ["a new repository in the old one's place", "rm -rf .git; git init -q; git add .; GIT commit -qm new"],
    ["a move of an ignored folder", "mv deps inputs"],
    ["a move into an ignored folder", "mv app deps/app; echo more >> deps/app/b"],
    ["a change in an ignored folder", "echo more >> deps/lib; chmod 700 deps/lib; mkdir -p deps/x/y"],
    ["a new rule that ignores a folder", "echo app/ >> .gitignore\necho over > app/b"],
    ["a write through a link", "ln -s deps/lib link; echo over > link"],
    ["a name that is no text", "printf x > \"$(printf 'deps/\\377')\"; mv deps \"$(printf '\\376')\""],
    ["a write through a new hard link", "cp -al deps work; echo over > work/lib"],
    ["a write to a file with two names", "echo more >> app/b"],
    ["the emptying of a repository", "rm -rf .git/objects/*"],
    [
      "a commit in a moved repository",
      "mv sub sub2\ncd sub2; git checkout -qb fix; GIT commit -q --allow-empty -m more",
    ],
    [
      "a write that keeps the size and the time",
      "for f in a deps/lib; do touch -r $f t; echo new > $f; touch -r t $f; done; rm t",
    ],
    ["a clone", "git clone -q . copy"],
    ["a swap of two folders", "mv app t; mv deps app; mv t deps"],
  ])("%s is undone and redone byte for byte", async (_name, commands) => {
    const { top, say, history, changed } = await project(
      "ln -s lib deps/link; mkdir deps/empty; ln app/b deps/b; git clone -q . sub",
    );
    const before = fingerprint(top);
    await say(commands);
    const after = fingerprint(top);
    expect([after === before, (await changed()).length > 0]).toEqual([false, true]);
    for (const _again of [1, 2]) {
      expect(await history.undo()).toMatchObject({ lost: [], untouched: [] });
      expect(fingerprint(top)).toBe(before);
      await history.redo();
      expect(fingerprint(top)).toBe(after);
    }
  });

  it.each(["rm -r deps", "echo v2 > deps/lib"])(
    "%s is undone again after a later run has written what was put back",
    async (first) => {
      const { top, say, history } = await project();
      await say(first);
      const [done, { before }] = [fingerprint(top), await history.undo()];
      await say("echo v3 > deps/lib");
      await history.undo();
      await history.rewind({ to: before });
      expect(fingerprint(top)).toBe(done);
      expect([(await history.undo()).lost, sh(top, "cat deps/lib")]).toEqual([[], "lib"]);
    },
  );

  it("the user's save of a file that a command holds open is uncertain, and the command's own are not", async () => {
    const { sayWhile, history } = await project();
    const own = "exec 4>>own; sleep 0.3; echo 1 >> own; (exec 4>&-; sleep 0.2; echo 2 >> own)";
    await sayWhile(`exec 3>>a; echo agent >&3; ${own}; sleep 0.3; ${PAUSE}; sleep 0.2`, "echo mine >> a");
    await expect(history.undo()).rejects.toMatchObject({ code: "uncertain", paths: ["a"] });
  });

  it("opening a large file for writing, and only reading it, uses up no room", async () => {
    const { top, say, history } = await project("head -c 1M /dev/urandom > deps/db", { maxSnapshotBytes: 3 * 2 ** 20 });
    const before = fingerprint(top);
    await say(`${": <> deps/db\n".repeat(5)}echo over > deps/db`);
    await history.undo();
    expect(fingerprint(top)).toBe(before);
  });

  it("what a check writes is undone with its run", async () => {
    const { top, options, history } = await project();
    const before = fingerprint(top);
    await using harness = await openHarness(options);
    await harness.session.send("echo two > a");
    await waitAndCheck({ ...harness, command: "echo formatted >> a; rm -r deps" });
    await harness.session.prompt("echo later > later");
    await history.undo();
    expect(sh(top, "cat a")).toBe("two\nformatted");
    await history.undo();
    expect(fingerprint(top)).toBe(before);
  });

  it("a new repository gives way to the old one after the user's git status, but not after their commit", async () => {
    const { top, say, history } = await project();
    const before = fingerprint(top);
    await say("rm -rf .git; git init -q; git add .; GIT commit -qm new");
    sh(top, "touch a; git status");
    await history.undo();
    expect(fingerprint(top)).toBe(before);
    await history.redo();
    sh(top, "GIT commit -q --allow-empty -m mine");
    await expect(history.undo()).rejects.toMatchObject({ code: "conflict", paths: [".git"] });
    await history.undo({ force: true });
    expect(sh(top, "git fsck --no-dangling; git log --format=%s")).toBe("first");
    await history.redo();
    expect(sh(top, "git log --format=%s")).toBe("mine\nnew");
  });

  it("a clone is undone after its objects' modes have changed under the original's names", async () => {
    const { top, say, history } = await project();
    await say("git clone -q . c1\nchmod -R u+w .git .");
    await history.undo();
    expect(existsSync(join(top, "c1"))).toBe(false);
    await history.redo();
    expect(sh(join(top, "c1"), "git fsck --no-dangling; git log --format=%s")).toBe("first");
    await say("git clone -q . c2");
    await say("chmod -R a-w .git/objects/??/*");
    await history.undo();
    await history.undo();
    expect(existsSync(join(top, "c2"))).toBe(false);
  });

  it("an undo that is refused leaves a host that has the session open", async () => {
    const { top, options, history } = await project();
    await using harness = await openHarness(options);
    await harness.session.prompt("echo two > a");
    sh(top, "echo mine > a");
    await expect(history.undo()).rejects.toMatchObject({ code: "conflict" });
    expect(await harness.session.prompt("true")).toMatchObject({ reason: "completed" });
  });

  it("a file that git tracks in an ignored folder is in the diff, by git's own rules", async () => {
    const tracked = "mkdir build out; echo old | tee build/t out/u; echo build/ >> .gitignore; git add -f build/t";
    const { say, history, patch } = await project(`${tracked}; echo out/ >> .git/info/exclude`);
    await say("echo new | tee build/t out/u");
    expect(await patch()).toMatch(/^# out: changed.*\ndiff --git a\/build\/t (?![^]*out\/u)[^]*-old\n\+new/);
    expect((await history.changes()).changes.at(-1)).toEqual({ path: "out", kind: "changed", leftOutFiles: 1 });
  });

  test.skipIf(!isPossible || !hasProgram("python3"))(
    "a new virtual environment is one line, and goes whole",
    async () => {
      const { top, say, history } = await project();
      const before = fingerprint(top);
      await say("python3 -m venv --without-pip .venv; echo '*' > .venv/.gitignore");
      expect((await history.changes()).changes).toEqual([
        { path: ".venv", kind: "added", leftOutFiles: expect.any(Number) },
      ]);
      await history.undo();
      expect(fingerprint(top)).toBe(before);
    },
  );

  it("what cannot be kept is named in the result, the diff and the undo", async () => {
    const { top, options, history } = await project("head -c 3M /dev/urandom > deps/big", {
      maxSnapshotBytes: 2 ** 21,
    });
    const lost = { path: "deps", kind: "changed", leftOutFiles: 1, isLost: true };
    expect((await ask(options, "echo over > deps/big; echo two > a")).files).toMatchObject({
      changes: [{ path: "a" }, lost],
      isCovered: false,
    });
    expect((await history.changes()).changes.at(-1)).toEqual(lost);
    expect((await history.undo()).lost).toEqual(["deps"]);
    expect(sh(top, "cat a")).toBe("one");
  });

  it("write and edit refuse a file that someone else has changed since the model saw it", async () => {
    const { top, sayWhile } = await project();
    const [read, write] = [calling("read", { path: "a" }), calling("write", { path: "a", content: "new\n" })];
    const own = ["echo two >> a", calling("edit", { path: "a", oldText: "two", newText: "2" })];
    const results = (
      await sayWhile([read, ...own, PAUSE, write, "cat a", read, write].join("\n"), "echo mine >> a")
    ).split("|");
    expect(results[4]).toMatch(/changed.*[Rr]ead it again/);
    expect([results[5]!.trim(), sh(top, "cat a")]).toEqual(["one\n2\nmine", "new"]);
  });

  it("write refuses a file that a command has shown and the user has changed, and not one that the model has", async () => {
    const { top, say } = await project();
    const write = (path: string) => calling("write", { path, content: "new\n" });
    await say("cat a app/b; echo own >> app/b");
    sh(top, "echo mine >> a");
    expect(await say([write("a"), write("app/b")].join("\n"))).toMatch(/has changed.*\|Wrote/);
    expect(sh(top, "cat a app/b")).toBe("one\nmine\nnew");
  });

  it("two children that run at once each have their own changes", async () => {
    const { top, say, history, historyOf, changed } = await project();
    const child = (own: string, other: string) => [
      "task",
      { prompt: `echo > ${own}; until [ -e ${other} ]; do sleep 0.01; done` },
    ];
    await say(JSON.stringify([child("x", "y"), child("y", "x")]));
    for (const [name, own] of [
      ["s.call_1", "x"],
      ["s.call_2", "y"],
    ])
      expect(await changed(await historyOf({ name }))).toEqual([own]);
    await history.undo();
    expect(sh(top, "ls")).toBe("a\napp\ndeps");
  });

  it("a folder that a nearer ignore file takes back is in the diff", async () => {
    const { say, patch } = await project(
      "echo lib/ >> .gitignore; echo '!lib/' > app/.gitignore; mkdir -p app/lib/in; echo old > app/lib/in/f",
    );
    await say("echo new > app/lib/in/f");
    expect(await patch()).toContain("-old\n+new");
  });

  it("what a killed host had heard is not guessed, and the user's later edits are theirs", async () => {
    const { top, options, history, changed } = await project();
    const host = startHost(options, "rm -r deps; echo two > a; touch ready; sleep 60");
    await until(() => existsSync(join(top, "ready")));
    await host.kill();
    sh(top, "echo mine > app/b; echo mine > new");
    expect(await changed()).toEqual(["a", "deps", "ready"]);
    await history.undo({ stop: true, yes: true });
    expect([sh(top, "ls; cat a app/b deps/lib"), await changed()]).toEqual(["a\napp\ndeps\nnew\none\nmine\nlib", []]);
  });

  it("apply brings a fork's own work home, merged, once, and can be taken back", async () => {
    const { top, say, history, historyOf, into } = await project("seq 1 9 > n");
    await say("echo before > before");
    await history.fork("f", { into });
    const forked = { name: "f", workspace: into };
    await say("sed -i 1s/1/fork/ n; mv deps inputs; echo new > app/new", forked);
    sh(top, "sed -i 9s/9/user/ n; rm before");
    const [before, fork] = [fingerprint(top), await historyOf(forked)];
    await fork.apply();
    expect(sh(top, "ls; sed -n '1p;9p' n; cat inputs/lib app/new")).toBe("a\napp\ninputs\nn\nfork\nuser\nlib\nnew");
    expect((await fork.apply()).changes).toEqual([]);
    await fork.apply({ isBack: true });
    expect(fingerprint(top)).toBe(before);
  });
});

test.skipIf(!canTrace)("a folder that is moved in from outside is undone with all that is in it", async () => {
  const { top, say, history, changed } = await anyProject("", { isolation: "off" });
  const before = fingerprint(top);
  await say("mkdir -p ../new/in; echo 1 | tee ../new/b > ../new/in/c; rm -r app; mv ../new app");
  expect(await changed()).toEqual(["app/b", "app/in/c"]);
  await history.undo();
  expect(fingerprint(top)).toBe(before);
});

describe("where writes are not traced", () => {
  async function undone(commands: string) {
    const { top, options, history } = await anyProject("mkdir deps/raw; echo rows > deps/raw/x");
    const before = fingerprint(top);
    await startHost(options, commands, { FAIRLEAD_TRACE_WRITES: "0" }).exited;
    await expect(history.undo()).rejects.toMatchObject({ code: "uncertain" });
    return { top, before, lost: (await history.undo({ yes: true })).lost };
  }

  test.each([
    "mv deps inputs",
    "mv deps inputs; mkdir deps; echo new | tee deps/lib > deps/new",
    "mv app lib; mv a b",
    "mkdir app/deps; echo 1 > app/deps/a\nmkdir app/deps/in; echo 2 > app/deps/in/b\necho 3 > app/deps/in/c",
  ])("%s is undone whole", async (commands) => {
    const { top, before, lost } = await undone(commands);
    expect([fingerprint(top), lost]).toEqual([before, []]);
  });

  test.each(["mv deps/raw/x x", "mv deps/raw/x x; rm -r deps"])(
    "the only copy is not removed after %s",
    async (move) => {
      const { top, lost } = await undone(`${move}; echo two > a`);
      expect([sh(top, "cat a x"), lost]).toEqual(["one\nrows", expect.arrayContaining(["x"])]);
    },
  );
});

describe.skipIf(!canTrace || !canIsolate)("a copy", () => {
  test.skipIf(!hasProgram("python3"))(
    "runs its own code through an editable install, at the original's path",
    async () => {
      const install = `python3 -m venv --without-pip deps/v; echo "$PWD/app" > "$(echo deps/v/lib/*/site-packages)/app.pth"`;
      const { top, say, history, into } = await anyProject(`${install}; echo 'print("original")' > app/mod.py`);
      const work = `echo 'print("copy")' > app/mod.py; pwd; deps/v/bin/python -B -c 'import mod'`;
      expect(await say(calling("task", { prompt: work, ownFiles: true }))).toContain(`${top}\ncopy`);
      await history.fork("f", { into });
      expect(await say(work, { name: "f", workspace: into })).toContain(`${top}\ncopy`);
      expect(sh(top, "cat app/mod.py")).toContain("original");
    },
  );

  test("has HEAD as it was, in a repository with many packed refs", async () => {
    const refs = `seq 1 20000 | sed "s|.*|$(git rev-parse HEAD) refs/tags/a-rather-long-name-&|" | sort -k2 > .git/packed-refs`;
    const { say, history, into } = await anyProject(`${refs}; git pack-refs --all`);
    await say("true");
    await history.fork("f", { into });
    expect(sh(into, "git log --format=%s; git status --short")).toBe("first");
  });
});

test.skipIf(!canTrace).for([
  ["in a SHA-256 repository", "rm -rf .git; git init -q --object-format=sha256", "git"],
  ["with LFS", "git lfs install --local; git lfs track '*.bin'", "git-lfs"],
])("git applies the patch %s", async ([_name, prepare, program], { skip }) => {
  skip(!hasProgram(program!));
  const { top, root, say, history, patch } = await anyProject(
    `${prepare}; printf '\\0old' > x.bin; git add .; GIT commit -qm more`,
  );
  await say("printf '\\0new' > x.bin; printf '\\0' > y.bin; echo two > a");
  writeFileSync(join(root, "patch"), await patch());
  await history.undo();
  sh(top, "git apply ../patch");
  expect(sh(top, "cat a x.bin y.bin")).toBe("two\n\0new\0");
});

describe.skipIf(!canTrace)("the store", () => {
  test("grows by a few kB for a small change in a large folder", async () => {
    const { say, state } = await anyProject("mkdir many; cd many; seq 1 10000 | xargs touch");
    await say("echo 0 > many/1");
    using db = new DatabaseSync(join(storeOf(state), "snapshots.db"));
    const size = () =>
      Number(db.prepare("SELECT page_count * page_size AS n FROM pragma_page_count, pragma_page_size").get()!.n);
    const before = size();
    await say(Array.from({ length: 20 }, (_, turn) => `echo ${turn} > many/${turn + 2}`).join("\n"));
    expect((size() - before) / 20).toBeLessThan(5000);
  });

  test("warns if what a run removed is over its limit, and still has it", async () => {
    const { top, say, history } = await anyProject("head -c 3M /dev/zero > deps/big", { maxSnapshotBytes: 2 ** 21 });
    const [before, warnings] = [fingerprint(top), [] as string[]];
    await say("rm -r deps", { onEvent: ({ type, message }) => type === "warning" && warnings.push(message) });
    expect(warnings).toContainEqual(expect.stringContaining("Undo now"));
    await history.undo();
    expect(fingerprint(top)).toBe(before);
  });

  test("that one project has locked does not hold up another", async () => {
    const { root, say, state, historyOf } = await anyProject("mkdir ../other");
    await say("true");
    using lock = new DatabaseSync(join(storeOf(state), "snapshots.lock"));
    lock.exec("BEGIN IMMEDIATE");
    const other = { name: "t", workspace: join(root, "other") };
    await say("echo 1 > f", other);
    expect((await (await historyOf(other)).undo()).changes).toEqual([{ path: "f", kind: "removed" }]);
  });

  test("drops old history for new when it is full", async () => {
    const { top, say, history, historyOf } = await anyProject("", { maxSnapshotBytes: 3 * 2 ** 20 });
    const fill = "head -c 900K /dev/urandom > noise";
    for (const name of ["s", "t", "u", "v"]) await say(fill, { name });
    const before = fingerprint(top);
    await say(fill, { name: "w" });
    await (await historyOf({ name: "w" })).undo();
    expect(fingerprint(top)).toBe(before);
    await expect(history.undo()).rejects.toThrow("given way");
  });
});
