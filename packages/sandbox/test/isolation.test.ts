import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { hasProgram, tempDir } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { canIsolate, open, put, scratchHome, setEnv, setUp, sh } from "./helpers.ts";

describe.skipIf(!canIsolate)("isolation", () => {
  test("the workspace is writable, and a scratch folder stands in for the home", async () => {
    const { home, workspace } = scratchHome();
    const sandbox = await open({ workspace });
    expect(sandbox.warning).toBeUndefined();
    expect(
      await sh(sandbox, "echo a > made; echo b > ~/note; cat ~/.npmrc 2>&- | grep dummy; ls ~/note ~/project"),
    ).toBe(`${home}/note\n\n${workspace}:\nmade\nreadme`);
    expect(await sh(sandbox, "cat ~/note")).toBe("b");
    expect([existsSync(join(workspace, "made")), existsSync(join(home, "note"))]).toEqual([true, false]);
  });

  test.each([false, true])("a descriptor that the host inherited reaches no command (traced: %s)", (isTraced) => {
    const [workspace, outside] = [tempDir(), join(tempDir(), "lock")];
    const program = `import { createSandbox } from ${JSON.stringify(join(import.meta.dirname, "../dist/index.js"))};
      const sandbox = await createSandbox({ workspace: ".", allowGitHooks: true });
      const options = { stdio: ["ignore", "inherit", "ignore"], onWrite: ${isTraced} && (await sandbox.tracesWrites()) ? () => {} : undefined };
      await sandbox.spawn("bash", ["-c", "echo x >&77; readlink /proc/self/fd/77"], options).exited;
      await sandbox.close();`;
    const args = ["-c", 'exec "$@" 77>"$0"', outside, process.execPath, "--input-type=module", "-e", program];
    expect(execFileSync("bash", args, { cwd: workspace, encoding: "utf8" })).toBe("/dev/null\n");
    expect(readFileSync(outside, "utf8")).toBe("");
  });

  test("/var/tmp is private, lasts between commands, is not /tmp, and is open to the file tools", async () => {
    const { sandbox, call } = await setUp({ isolation: "required" });
    const name = basename(sandbox.workspace);
    expect(await sh(sandbox, `echo kept > /var/tmp/${name}.txt && cp /var/tmp/${name}.txt /tmp`)).toBe("");
    expect(await sh(sandbox, `cat /var/tmp/${name}.txt`)).toBe("kept");
    expect((await call("read", { path: `/var/tmp/${name}.txt` })).content).toContain("kept");
    expect(existsSync(`/var/tmp/${name}.txt`)).toBe(false);
  });

  test("a workspace may lie in /var/tmp, and a grant of /var shows the host's /var/tmp", async () => {
    const workspace = mkdtempSync("/var/tmp/fairlead-test-");
    onTestFinished(() => rmSync(workspace, { recursive: true }));
    expect(await sh(await open({ workspace }), "echo made > file; ls /var/tmp")).toBe(basename(workspace));
    expect(await sh(await open({ readable: ["/var"] }), `cat ${workspace}/file`)).toBe("made");
  });

  test("one child can have paths masked, and a missing one is not made", async () => {
    const folder = tempDir();
    for (const path of [join(folder, "a"), join(folder, "b")]) writeFileSync(path, `${basename(path)} `);
    const sandbox = await open({ readable: [folder] });
    const masked = [join(folder, "b"), join(folder, "gone")];
    expect(await text(sandbox.spawn("sh", ["-c", `cat ${folder}/*`], { masked }).stdout)).toBe("a ");
    expect([await sh(sandbox, `cat ${folder}/*`), readdirSync(folder)]).toEqual(["a b", ["a", "b"]]);
  });

  test.each(["nothing", "the folder", "its parent"])(
    "a copy takes a folder's place, with %s granted",
    async (grant) => {
      const folder = join(tempDir(), "real");
      mkdirSync(folder);
      const sandbox = await open({
        readable: { "the folder": [folder], "its parent": [join(folder, "..")] }[grant] ?? [],
      });
      const copy = join(sandbox.privateDir, "copy");
      for (const place of [folder, copy]) {
        mkdirSync(place, { recursive: true });
        for (const name of ["a", "b"]) writeFileSync(join(place, name), `${basename(place)} `);
      }
      const options = { copies: new Map([[folder, copy]]), readable: [join(folder, "b")] };
      const child = sandbox.spawn("sh", ["-c", `cat ${folder}/*; touch ${folder}/a || echo fixed`], options);
      expect(await text(child.stdout)).toBe("copy real fixed\n");
    },
  );

  test("a child has no capabilities, no private system files and no view of the host's processes", async () => {
    const script = `grep CapEff /proc/self/status; for p in /etc/shadow /etc/ssl/private /run /proc/${process.pid}; do test -e $p && echo $p; done; test -w /proc/sys/kernel/core_pattern && echo writable`;
    expect(await sh(await open(), script)).toMatch(/^CapEff:\s0+$/);
  });

  test("the network must be granted", async () => {
    const server = createServer((socket) => socket.end("reached")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const script = `net.connect(${(server.address() as { port: number }).port}, "localhost").on("error", e => console.log(e.code)).pipe(process.stdout)`;
    const connect = async (network: boolean) =>
      text((await open({ workspace: undefined, network })).spawn(process.execPath, ["-e", script]).stdout);
    expect(await connect(false)).toBe("ECONNREFUSED\n");
    expect(await connect(true)).toBe("reached");
  });

  test("grants hold for the sandbox or for one child", async () => {
    const [readable, writable, single] = [tempDir(), tempDir(), put(join(tempDir(), "file"), "once")];
    put(join(readable, "file"), "seen");
    const sandbox = await open({ readable: [readable], writable: [writable] });
    expect(await sh(sandbox, `cp ${readable}/file ${writable}; touch ${readable}/new`)).toContain("Read-only");
    expect(readFileSync(join(writable, "file"), "utf8")).toBe("seen");
    expect(await text(sandbox.spawn("cat", [single], { readable: [single] }).stdout)).toBe("once");
    expect(await sh(sandbox, `cat ${single}`)).not.toContain("once");
  });

  test("hidden paths stay hidden: made later, under a second name, or with a parent moved", async () => {
    const real = tempDir();
    const workspace = join(tempDir(), "link");
    symlinkSync(real, workspace);
    put(join(real, ".env"), "dummy-secret");
    const sandbox = await open({ workspace, hidden: [".env", "deep/state"] });
    const waiting = sandbox.spawn("sh", ["-c", "echo ready >&2; read x; cat deep/state/log"]);
    await once(waiting.stderr, "data");
    put(join(real, "deep/state/log"), "dummy-secret");
    waiting.stdin.end();
    expect(await text(waiting.stdout)).toBe("");
    await sh(sandbox, "mv deep moved; rm -rf deep .env");
    expect(await sh(sandbox, `grep -rs dummy-secret . ${workspace}/`)).toBe("");
    expect(readFileSync(join(real, "deep/state/log"), "utf8")).toBe("dummy-secret");
  });

  test("hide masks, in a running child and in later ones, what the host has made or replaced", async () => {
    const workspace = tempDir();
    const save = (name: string, content = "dummy-secret") =>
      renameSync(put(join(workspace, "draft"), content), join(workspace, name));
    for (const name of [".env", "tracked", "tracked later"]) save(name, "staged");
    execFileSync("sh", ["-c", "git init -q && git add tracked*"], { cwd: workspace });
    const copies = new Map([[put(join(tempDir(), "settings"), "dummy-secret"), put(join(tempDir(), "copy"), "")]]);
    const [settings = ""] = copies.keys();
    const sandbox = await open({ workspace, hidden: [".env", "tracked"] });
    const look = `umount .env keys; echo x > .env || echo refused; cat ${settings} .env keys/* tracked* open; git add tracked && echo`;
    const waiting = sandbox.spawn("sh", ["-c", `echo ready >&2; read x; ${look}`], {
      copies,
      readable: [dirname(settings)],
    });
    await once(waiting.stderr, "data");
    for (const name of [".env", "tracked", "tracked later"]) save(name);
    renameSync(put(`${settings}.new`, "dummy-secret"), settings);
    put(join(workspace, "keys/one"), "dummy-secret");
    save("open", " open");
    await sandbox.hide(["keys", "tracked later", "absent"]);
    waiting.stdin.end();
    expect(await text(waiting.stdout)).toBe("refused\nstaged open\n");
    expect(await sh(sandbox, `exec 2>&-; ${look}`)).toBe("refused\nstaged open");
    expect(readFileSync(join(workspace, ".env"), "utf8")).toBe("dummy-secret");
    expect(existsSync(join(workspace, "absent"))).toBe(false);
  });

  test("hide lets a tracked file follow the index, so that a child's commit keeps the user's", async () => {
    const workspace = tempDir();
    const stage = (content: string) =>
      execFileSync("sh", ["-c", `git init -q; echo ${content} > .env; git add .env; echo own > .env`], {
        cwd: workspace,
      });
    stage("first");
    const sandbox = await open({ workspace, hidden: [".env"] });
    const waiting = sandbox.spawn("sh", ["-c", "echo ready >&2; read x; git add -u; git show :.env"]);
    await once(waiting.stderr, "data");
    stage("second");
    await sandbox.hide();
    waiting.stdin.end();
    expect(await text(waiting.stdout)).toBe("second\n");
  });

  test.each(["at the start", "later"])(
    "git loses nothing that it tracks in a folder that is hidden %s",
    async (when) => {
      const workspace = tempDir();
      const onHost = (script: string) => execFileSync("sh", ["-c", script], { cwd: workspace, encoding: "utf8" });
      for (const name of ["keys/a", "keys/deep/b", "keys/old"]) put(join(workspace, name), `${name} `, 0o755);
      onHost(
        "git init -q; ln -s a keys/link; git add keys; git -c user.name=a -c user.email=a@a.test commit -qm first",
      );
      onHost("echo dummy-secret | tee keys/a keys/own");
      const sandbox = await open({ workspace, hidden: when === "later" ? [] : ["keys"] });
      const waiting = sandbox.spawn("sh", [
        "-c",
        `echo >&2; read x; git add -A; git add -u; for all in . -a; do git -c user.name=a -c user.email=a@a.test commit -qm x $all; done
        chmod 700 keys/a; cat keys/* keys/deep/*; touch open; git add -n open`,
      ]);
      await once(waiting.stderr, "data");
      await sandbox.hide(["keys"]);
      const staged = onHost("git rm -qf keys/old; git ls-files -s");
      await sandbox.hide();
      waiting.stdin.end();
      expect([await text(waiting.stdout), onHost("git ls-files -s")]).toEqual(["add 'open'\n", staged]);
    },
  );

  test("hide covers a read-only path in its folder too", async () => {
    const workspace = tempDir();
    put(join(workspace, "keys/fixed"), "dummy-secret");
    const sandbox = await open({ workspace, readOnly: ["keys/fixed"] });
    await sandbox.hide(["keys"]);
    expect(await sh(sandbox, "cat keys/fixed 2>&-; echo ran")).toBe("ran");
  });

  test("hide waits for a child that is starting, and kills one that it cannot give a mask", async () => {
    const sandbox = await open();
    const [one, two] = ["one", "two"].map((name) => put(join(sandbox.workspace, name), "dummy-secret"));
    const starting = sandbox.spawn("sh", ["-c", "read x; cat one"]);
    await sandbox.hide([one!]);
    starting.stdin.end();
    expect(await text(starting.stdout)).toBe("");
    const running = sandbox.spawn("sleep", ["60"]);
    setEnv("PATH", tempDir());
    await sandbox.hide([two!]);
    expect(await running.exited).toMatchObject({ signal: "SIGKILL" });
  });

  test("a toolchain's file that the host has replaced shows as it is now", async () => {
    const rustup = setEnv("RUSTUP_HOME", mkdtempSync(join(import.meta.dirname, "../node_modules/.rustup-")));
    onTestFinished(() => rmSync(rustup, { recursive: true }));
    const settings = put(join(rustup, "settings.toml"), "old");
    const sandbox = await open();
    const look = `cat ${settings} /tmp/kept; echo kept > /tmp/kept; echo x > ${settings} || echo fixed`;
    expect(await sh(sandbox, `exec 2>/dev/null; ${look}`)).toBe("oldfixed");
    renameSync(put(`${settings}.new`, "new"), settings);
    expect(await sh(sandbox, `exec 2>/dev/null; ${look}`)).toBe("newkept\nfixed");
  });

  test.skipIf(!hasProgram("script"))("commands have the usual devices, and terminals of their own", async () => {
    const sandbox = await open();
    const script =
      "echo x >/dev/shm/a; head -c1 /dev/urandom | wc -c; cat <(cat /dev/shm/a); ls /dev/pts; script -qc tty";
    expect(await sh(sandbox, `cd /tmp; bash -c '${script}'`)).toBe("1\nx\nptmx\n/dev/pts/0");
    expect(await sh(sandbox, "ls /dev/shm; find /dev -type b")).toBe("");
  });

  test("a readable /var/tmp takes the scratch folder's place", async () => {
    const note = put(join(mkdtempSync("/var/tmp/fairlead-test-"), "note"), "seen");
    onTestFinished(() => rmSync(dirname(note), { recursive: true }));
    expect(await sh(await open({ readable: ["/var/tmp"] }), `cat ${note}`)).toBe("seen");
    expect(await sh(await open({ readable: ["/var"] }), `cat ${note}`)).toBe("seen");
    expect(await sh(await open(), "ls /var/tmp")).toBe("");
  });

  test("toolchains in the home run, and the files beside them stay out", async () => {
    const { home, workspace } = scratchHome();
    const program = (path: string, body: string) => put(join(home, path), `#!/bin/sh\n${body}`, 0o755);
    for (const path of [".cargo/credentials.toml", ".local/share/app/token", ".nvm/v1/etc/npmrc", "other/.env"])
      put(join(home, path), "dummy-secret");
    program(".cargo/bin/one", "exec ~/.rustup/toolchains/stable/one");
    program(".rustup/toolchains/stable/one", "echo 1");
    program(".pyenv/shims/two", "exec ~/.pyenv/versions/3/two");
    program(".pyenv/versions/3/two", "echo 2");
    program(".nvm/v1/bin/three", "cat ~/.nvm/v1/lib/data");
    put(join(home, ".nvm/v1/lib/data"), "3\n");
    program(".local/bin/unused", "");
    symlinkSync(program(".local/share/pipx/venvs/four/bin/four", "echo 4"), join(home, ".local/bin/four"));
    program("other/node_modules/.bin/five", "echo 5");
    const folders = [".cargo/bin", ".pyenv/shims", ".nvm/v1/bin", ".local/bin", "other/node_modules/.bin", ""];
    setEnv("PATH", [...folders.map((folder) => join(home, folder)), ".", "/", process.env.PATH].join(":"));
    expect(await sh(await open({ workspace }), "one; two; three; four; five; grep -rs dummy-secret ~")).toBe(
      "1\n2\n3\n4\n5",
    );
  });

  test("links that a child leaves do not widen the next child's view", async () => {
    const { home, workspace } = scratchHome();
    symlinkSync(join(put(join(home, "private/key"), "dummy-secret"), ".."), join(workspace, "bin"));
    setEnv("PATH", `${workspace}/bin:${process.env.PATH}`);
    const [outside, granted] = [tempDir(), put(join(home, "data/set/file"), "x")];
    const sandbox = await open({ workspace });
    expect(await sh(sandbox, `cat bin/key; ln -s ${outside} ~/data`)).not.toContain("dummy-secret");
    expect(await text(sandbox.spawn("cat", [granted], { readable: [granted] }).stdout)).toBe("x");
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a workspace that is too wide is refused, and one around the home hides it", async () => {
    const { home } = scratchHome();
    const sandbox = await open({ workspace: home, writable: [home] });
    expect(await sh(sandbox, "cat project/readme")).toBe("hello");
    await expect(open({ workspace: home, isolation: "auto" })).rejects.toMatchObject({ code: "workspace_too_wide" });
    await expect(open({ workspace: "/", isolation: "auto" })).rejects.toMatchObject({ code: "workspace_too_wide" });
    setEnv("HOME", join(home, "project"));
    expect(await sh(await open({ workspace: home }), "ls project")).toBe("");
    const cache = setEnv("XDG_CACHE_HOME", dirname(put(join(home, "project/cache/other"), "")));
    const granted = await open({ workspace: home, writable: [cache], readOnly: ["project/readme"] });
    expect(await sh(granted, "ls project; touch project/cache/fairlead/new 2>&- || echo kept")).toBe("cache\nkept");
  });

  test.skipIf(!hasProgram("git"))("git knows the user, and reads a linked worktree", async () => {
    const { home, workspace } = scratchHome();
    put(
      join(home, ".gitconfig"),
      "[user]\n\tname = Test\n\temail = test@example.com\n[github]\n\ttoken = dummy-secret\n",
    );
    const commit = "git init -q 2>/dev/null; git add .; git commit -qm first; cat ~/.gitconfig";
    expect(await sh(await open({ workspace }), commit)).not.toContain("dummy-secret");
    execFileSync("git", ["worktree", "add", "-q", "../linked"], { cwd: workspace });
    expect(await sh(await open({ workspace: join(home, "linked") }), "git status -s; git log --format=%an:%s")).toBe(
      "Test:first",
    );
  });
});
