import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { readSession } from "@fairlead/live-session/host";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { TaskHistory, WorkerOptions } from "../src/index.ts";
import { EXPIRE, setUpFleet } from "./support/set-up.ts";

describe.skipIf(!hasPostgres())("a task with a private copy", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  /** Each message makes the model call `work` once for each of its words, which is given the copy and that word. */
  async function setUp(work: (copy: string, word: string) => unknown) {
    const rig = await setUpFleet(server, ({ history }) => {
      const words = history.flatMap(({ role, text }) => (role === "user" ? text.split(" ") : []));
      const word = words[history.filter(({ role }) => role === "tool").length];
      return word ? { toolCalls: [{ name: "work", arguments: { word } }] } : "done";
    });
    const workspace = tempDir();
    writeFileSync(join(workspace, "notes"), "mine\n");
    const open: WorkerOptions["open"] = (task) => {
      const execute = async ({ word }) => (await work(task.workspace, word), "ok");
      return rig.open({ ...task, tools: [{ name: "work", description: "Works", inputSchema: {}, execute }] });
    };
    return {
      ...rig,
      workspace,
      task: { name: "t", text: "one", workspace, snapshot: true },
      worker: (options: Partial<WorkerOptions> = {}) => rig.worker({ open, folder: tempDir(), ...options }),
      notes: () => readFileSync(join(workspace, "notes"), "utf8"),
      async apply(name = "t") {
        await using files = await rig.fleet.openChanges(name);
        return await files.apply();
      },
      results: async () =>
        (await Array.fromAsync(readSession(rig.store, "t"))).filter(({ type }) => type === "tool_result"),
    };
  }
  const note = (copy: string, word: string) => writeFileSync(join(copy, "notes"), `${word}\n`, { flag: "a" });

  test("a copy is undone, redone and forked from any machine, and the next run has those files", async () => {
    const seen: string[] = [];
    const { fleet, worker, reaches, task, results } = await setUp((copy, word) => {
      note(copy, word);
      seen.push(readFileSync(join(copy, "notes"), "utf8").replaceAll("\n", " ").trim());
    });
    const history = async <Result>(use: (history: TaskHistory) => Promise<Result>, name = "t") => {
      await using opened = await fleet.openHistory(name);
      return await use(opened);
    };
    const added = (name = "t") =>
      history(async (opened) => (await Array.fromAsync(opened.patch())).join("").match(/^\+\w+/gm), name);
    const run = (text: string, name = "t") => fleet.steer(name, text).then(() => reaches("completed", name));
    await fleet.submit([{ ...task, owner: "ada" }]);
    const running = await worker();
    await reaches("completed");
    await run("two three");
    const undone = await history((opened) => opened.undo());
    expect([undone.changes, await added()]).toEqual([[{ path: "notes", kind: "changed" }], ["+one"]]);
    await history((opened) => opened.rewind({ to: undone.before }));
    expect(await added()).toEqual(["+one", "+two", "+three"]);
    await history(async (opened) => opened.fork("fork", { at: (await results())[1]!.seq }));
    await expect(history((opened) => opened.fork("fork"))).rejects.toMatchObject({ code: "name_taken" });
    await history((opened) => opened.undo());
    await run("four");
    expect([seen.at(-1), await added()]).toEqual(["mine one four", ["+one", "+four"]]);

    await running.close();
    await fleet.steer("t", "five");
    await expect(history((opened) => opened.undo())).rejects.toMatchObject({ code: "wrong_status" });
    await worker();
    await reaches("completed");
    expect(seen.at(-1)).toBe("mine one four five");

    await fleet.remove("t");
    expect(await added("fork")).toEqual(["+one", "+two"]);
    expect(await run("six", "fork")).toMatchObject({ owner: "ada" });
    expect(seen.at(-1)).toMatch(/^mine one two .*six$/);
  });

  test("a folder is stored once, each task has its own files, and all goes with the last task", async () => {
    const { fleet, worker, reaches, sql, task, workspace, apply, notes } = await setUp(note);
    writeFileSync(join(workspace, "large"), randomBytes(3 * 2 ** 20));
    mkdirSync(join(workspace, ".git"));
    const other = { ...task, name: "u", text: "other" };
    await expect(
      fleet.submit([task, { ...other, snapshot: { maxBytes: 2 ** 21 }, workspace: `${workspace}/..none` }]),
    ).rejects.toMatchObject({ code: "workspace_missing" });
    await expect(fleet.submit([{ ...task, snapshot: { maxBytes: 2 ** 21 } }])).rejects.toMatchObject({
      code: "too_large",
    });
    expect(await fleet.list()).toEqual([]);
    expect(await fleet.submit([task, other])).toMatchObject([{ leftOut: [".git"] }, { leftOut: [".git"] }]);
    await fleet.submit([{ ...task, name: "v" }]);
    await expect(apply()).rejects.toMatchObject({ code: "wrong_status" });
    const folder = tempDir();
    mkdirSync(join(folder, `${randomUUID()}.0`, "of a killed worker"), { recursive: true });
    await worker({ folder });
    for (const name of ["t", "u", "v"]) await reaches("completed", name);
    const stored = async () => (await sql("SELECT sum(length(bytes))::int FROM fairlead_fleet.pieces"))[0].sum;
    expect(await stored()).toBeLessThan(3.1 * 2 ** 20);
    expect([notes(), readdirSync(folder), readdirSync(workspace)]).toEqual(["mine\n", [], [".git", "large", "notes"]]);

    await fleet.remove("v");
    expect((await apply()).changes).toEqual([{ path: "notes", kind: "changed" }]);
    expect((await apply()).changes).toEqual([]);
    await expect(apply("u")).rejects.toMatchObject({ code: "conflict", paths: ["notes"] });
    expect(await fleet.submit([task])).toEqual([{ name: "t", isNew: false }]);
    await fleet.steer("t", "two");
    await reaches("completed");
    await apply();
    expect(notes()).toBe("mine\none\ntwo\n");
    await Promise.all([fleet.remove("t"), fleet.remove("u")]);
    expect(await stored()).toBeNull();
  });

  test("the ignore files above the submitted folder count in its copy, and those above the copy do not", async () => {
    const { fleet, worker, reaches, task } = await setUp((copy, word) => {
      mkdirSync(join(copy, word));
      writeFileSync(join(copy, word, "file"), word);
    });
    const [top, home] = [tempDir(), tempDir()];
    const workspace = join(top, "packages", "äpp");
    for (const folder of [workspace, join(top, ".git"), join(home, ".git")]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(top, ".gitignore"), "node_modules\n/packages/äpp/out\n/top-only\nbuild\n");
    writeFileSync(join(workspace, ".gitignore"), "!build\n");
    writeFileSync(join(home, ".gitignore"), "cache\n");
    await fleet.submit([{ ...task, workspace, text: "node_modules out top-only build cache" }]);
    await worker({ folder: join(home, "copies") });
    await reaches("completed");
    await using files = await fleet.openChanges("t");
    expect(files.changes.map(({ path }) => path)).toEqual(["build/file", "cache/file", "top-only/file"]);
  });

  describe("what git ignores", () => {
    const git = (folder: string, ...args: string[]) =>
      execFileSync("git", args, { cwd: folder, env: { PATH: process.env.PATH }, stdio: "ignore" });
    function write(folder: string, files: Record<string, string>) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), text);
      }
    }
    const filesIn = (folder: string) =>
      readdirSync(folder, { recursive: true, withFileTypes: true })
        .flatMap((entry) => (entry.isFile() ? relative(folder, join(entry.parentPath, entry.name)) : []))
        .sort();

    test("stays at home, by any of git's rules, unless it is tracked or asked for", async () => {
      const copies: Record<string, string[]> = {};
      const { fleet, worker, reaches, task } = await setUp((copy, word) => (copies[word] = filesIn(copy)));
      const top = tempDir();
      const workspace = join(top, "app");
      const secrets = [".env", "keys/deploy.pem", "lib/own.key", "lib/token", "private.txt"];
      const plain = ["keys/public.pem", "lib/code", "tracked.pem"];
      write(workspace, Object.fromEntries([...secrets, ...plain].map((path) => [path, path])));
      for (const repository of [top, join(workspace, "lib")]) git(repository, "init");
      write(top, { ".gitignore": ".env\n*.pem\n", ".git/info/exclude": "/app/private.txt\n" });
      write(workspace, {
        "keys/.gitignore": "!public.pem",
        "lib/.gitignore": "*.key",
        "lib/.git/info/exclude": "/token",
      });
      git(workspace, "add", "-f", "tracked.pem");
      const asked = { ...task, workspace, name: "u", text: "asked", snapshot: { includesIgnored: true } };
      expect(await fleet.submit([{ ...task, workspace }, asked])).toMatchObject([
        { leftOut: [...secrets, "lib/.git"] },
        { leftOut: ["lib/.git"] },
      ]);
      await worker();
      await Promise.all([reaches("completed"), reaches("completed", "u")]);
      const sent = [...plain, "keys/.gitignore", "lib/.gitignore"];
      expect(copies).toEqual({ one: sent.toSorted(), asked: [...sent, ...secrets].sort() });
    });

    test("is not touched by an apply or its undo, whatever the task did in its place", async () => {
      const { fleet, worker, reaches, task, workspace, notes } = await setUp((copy, word) => {
        rmSync(join(copy, "config"), { recursive: true });
        write(copy, { ".gitignore": "", ".env": "the task's", "same.pem": "mine" });
        note(copy, word);
      });
      const secrets = [".env", "same.pem", "config/deploy.pem"];
      write(workspace, { ".gitignore": ".env\n*.pem\n", "config/plain": "" });
      write(workspace, Object.fromEntries(secrets.map((path) => [path, "mine"])));
      await fleet.submit([task]);
      await worker();
      await reaches("completed");
      for (const isBack of [false, true]) {
        await using files = await fleet.openChanges("t");
        expect(files.changes.map(({ path }) => path)).toEqual([".gitignore", "config/plain", "notes"]);
        await files.apply({ isBack });
        expect(secrets.map((path) => readFileSync(join(workspace, path), "utf8"))).toEqual(secrets.map(() => "mine"));
        expect(notes()).toBe(isBack ? "mine\n" : "mine\none\n");
      }
    });

    test("is refused if it is the whole folder", async () => {
      const { fleet, task } = await setUp(note);
      const top = tempDir();
      git(top, "init");
      write(top, { ".gitignore": "scratch/\n", "scratch/.env": "secret" });
      await expect(fleet.submit([{ ...task, workspace: join(top, "scratch") }])).rejects.toThrow("Git ignores all");
      expect(await fleet.list()).toEqual([]);
    });
  });

  test("what a worker does after it has lost the task reaches neither its successor nor the user", async () => {
    const [stuck, woken] = [Promise.withResolvers<string>(), Promise.withResolvers<void>()];
    const { fleet, worker, reaches, sql, task, apply, notes, results } = await setUp(async (copy, word) => {
      if (word === "late") await (stuck.resolve(copy), woken.promise);
      note(copy, word);
    });
    await fleet.submit([{ ...task, text: "one late three", leaseMs: 3_600_000 }]);
    await worker({ concurrency: 1 });
    const oldCopy = await stuck.promise;
    await sql(EXPIRE);
    await worker();
    await reaches("completed");
    woken.resolve();
    await until(() => !existsSync(oldCopy));
    await apply();
    expect(notes()).toBe("mine\none\nthree\n");
    expect((await results()).map(({ outcome }) => outcome)).toEqual([undefined, "unknown", undefined]);
  });

  test.each(["refused", "too large"])(
    "a call whose files are %s gets no result, and no snapshot is named",
    async (why) => {
      const { fleet, worker, reaches, sql, task, apply, workspace, results, store } = await setUp((copy, word) =>
        writeFileSync(join(copy, word), word === "lost" ? randomBytes(200_000) : word),
      );
      await fleet.submit([
        {
          ...task,
          text: "one lost three",
          maxFailures: 1,
          snapshot: { maxBytes: why === "refused" ? 2 ** 20 : 100_000 },
        },
      ]);
      await sql("ALTER TABLE fairlead_fleet.pieces ADD CHECK (length(bytes) < 150000)");
      await worker();
      expect((await reaches("parked")).problem).toMatch(
        why === "refused" ? /stored: Postgres refused/ : /more than 0.1 MiB/,
      );
      expect(await results()).toHaveLength(1);
      await fleet.retry("t");
      await reaches("completed");
      expect((await results()).map(({ outcome }) => outcome)).toEqual([undefined, "unknown", undefined]);
      const journal = JSON.stringify(await Array.fromAsync(store.read("session/t")));
      const named = Array.from(journal.matchAll(/"type":"snapshot","id":"(\w+)"/g), ([, id]) => id);
      const stored = await sql("SELECT snapshot FROM fairlead_fleet.archives");
      expect(new Set(named)).toEqual(new Set(stored.map(({ snapshot }) => snapshot)));
      await apply();
      expect(readdirSync(workspace)).toEqual(["notes", "one", "three"]);
    },
  );

  test("a failed diff of its snapshots loses no later call's files", async () => {
    const { fleet, worker, reaches, task, apply, notes, open, events } = await setUp(note);
    await fleet.submit([{ ...task, text: "one two three" }]);
    let attempts = 0;
    await worker({
      async open(context) {
        const snapshots = { ...context.snapshots! };
        if (++attempts === 1) snapshots.diff = () => context.snapshots!.diff("0", "0");
        const execute = async ({ word }) => note(context.workspace, word);
        return open({ ...context, snapshots, tools: [{ name: "work", description: "", inputSchema: {}, execute }] });
      },
    });
    expect((await reaches("completed")).result?.files?.isCovered).toBe(true);
    await apply();
    expect(notes()).toBe("mine\none\ntwo\nthree\n");
    expect(events).toContainEqual({ type: "task_requeued", name: "t", problem: expect.stringContaining("Its files") });
  });

  test("an abort does not wait for the copy to be set up", async () => {
    const { fleet, worker, reaches, task } = await setUp(note);
    const begun = Promise.withResolvers<void>();
    await fleet.submit([task]);
    await worker({
      open: ({ signal }) => new Promise((_, reject) => (begun.resolve(), signal.addEventListener("abort", reject))),
    });
    await begun.promise;
    await fleet.abort("t");
    expect(await reaches("aborted")).toMatchObject({ failures: 0 });
  });

  test("tasks without one are told that they share a folder, while both may still work", async () => {
    const { fleet, task } = await setUp(note);
    const submit = async (name: string, snapshot = false) =>
      (await fleet.submit([{ ...task, name, snapshot }]))[0].sharesFolder;
    expect([await submit("a"), await submit("copy", true), await submit("b")]).toEqual([undefined, undefined, true]);
    for (const name of ["a", "b"]) await fleet.abort(name);
    expect(await submit("c")).toBeUndefined();
    await expect(fleet.openChanges("c")).rejects.toMatchObject({ code: "wrong_status" });
  });
});
