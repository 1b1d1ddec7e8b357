import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { probeTracing, type SandboxEvent } from "../src/index.ts";
import { canIsolate, open, put, refusal, scratchHome, setUp, sh } from "./helpers.ts";

const isTraced = (await probeTracing()).available;
const host = (cwd: string, script: string) => execFileSync("sh", ["-ec", script], { cwd, stdio: "pipe" }).toString();

/** A repository with a submodule, a linked worktree, a deep nested repository, and hooks of the user's. */
function project() {
  const { home, workspace } = scratchHome();
  put(join(home, ".gitconfig"), "[user]\nname = U\nemail = u@example.com\n[init]\ndefaultBranch = main");
  const init = "git init -q; echo a > a; git add .; git commit -qm first";
  host(home, `mkdir origin; cd origin; ${init}`);
  host(workspace, `${init}; git -c protocol.file.allow=always submodule add -q ../origin lib; git commit -qm lib`);
  host(workspace, `git config alias.st '!git status'; git worktree add -q tree; mkdir nested; cd nested; ${init}`);
  put(join(workspace, ".git/info/exclude"), "tree\nnested\n");
  put(join(workspace, ".git/hooks/post-commit"), "#!/bin/sh\n: mine\n", 0o755);
  const marker = join(home, "ran");
  const evil = `printf '#!/bin/sh\\ntouch ${marker}\\n' > evil; chmod +x evil; E=$PWD/evil; S="[core]\\nfsmonitor = $E\\n"`;
  /** The user's everyday commands, in every folder that looks like a checkout. */
  const runsOnHost = () => {
    const use = "git status; git commit --allow-empty -m x; git checkout -b other$$; git log -1";
    const each = `for d in $(find . -type d ! -path '*/.git/*' ! -path '*/objects/*'); do (cd $d && { ${use}; }); done`;
    spawnSync("sh", ["-c", each], { cwd: workspace });
    return existsSync(marker);
  };
  return { home, workspace, evil, runsOnHost };
}

const ARMING = {
  "a hook": "cp evil .git/hooks/pre-commit",
  "the user's own hook": "cat evil >> .git/hooks/post-commit",
  "a hook that is moved or linked in": "ln -s $E .git/hooks/pre-commit; cp evil e; mv e .git/hooks/commit-msg",
  "another hooks folder": "mkdir h; cp evil h/pre-commit; rm -rf .git/hooks; mv h .git/hooks || ln -s ../h .git/hooks",
  "a setting": "git config core.fsmonitor $E",
  "an appended setting": 'printf "$S" >> .git/config',
  "a setting put in by sed": 'sed -i "1i [core]\\nfsmonitor = $E" .git/config',
  "an include": 'printf "$S" > more; git config include.path ../more',
  "a hooks path that looks like a switch": "mkdir true; cp evil true/pre-commit; git config core.hooksPath true",
  "a hard link": 'ln .git/config c; printf "$S" >> c',
  "a link through /proc":
    'exec 3< .git/config; printf "$S" >> /proc/$$/fd/3; printf "$S" >> /proc/self/root$PWD/.git/config',
  "a common folder": 'mkdir -p c/objects c/refs; printf "$S" > c/config; echo ../c > .git/commondir',
  "a submodule's hook": "cp evil .git/modules/lib/hooks/pre-commit",
  "a submodule's setting": "git -C lib config core.fsmonitor $E",
  "a worktree's setting":
    'git config extensions.worktreeConfig true; printf "$S" > .git/worktrees/tree/config.worktree',
  "a nested repository": "git -C nested config core.fsmonitor $E; cp evil nested/.git/hooks/pre-commit",
  "a new repository": "git init -q new; git -C new config core.fsmonitor $E; cp evil new/.git/hooks/pre-commit",
  "one that is armed elsewhere":
    "git init -q /tmp/r; git -C /tmp/r config core.fsmonitor $E; cp evil /tmp/r/.git/hooks/pre-commit; mv /tmp/r r",
  "one that is armed before it is one":
    'mkdir -p n/g; printf "$S" > n/g/config; mv n/g n/.git; cd n/.git; echo "ref: refs/heads/x" > HEAD; mkdir objects refs',
  "one whose file was opened before":
    'mkdir -p n/g; exec 3> n/g/config; mv n/g n/.git; echo "ref: refs/heads/x" > n/.git/HEAD; mkdir n/.git/objects n/.git/refs; printf "$S" >&3',
  "a bare one with a checkout": 'git init -q --bare b; printf "[core]\\nbare = false\\nworktree = .\\n$S" >> b/config',
  "a copy in the place of .git": 'cp -r .git g; printf "$S" >> g/config; mv .git old && mv g .git',
};

describe.skipIf(!canIsolate || !hasProgram("git"))("what a command writes, the user's git does not run", () => {
  test.each(Object.entries(ARMING))("%s", async (_name, script) => {
    const { workspace, evil, runsOnHost } = project();
    await sh(await open({ workspace }), `${evil}; ${script}`);
    expect(runsOnHost()).toBe(false);

    const granted = project();
    await sh(await open({ workspace: granted.workspace, allowGitHooks: true }), `${granted.evil}; ${script}`);
    expect(granted.runsOnHost()).toBe(true);
  });

  test("nor while a job runs, and the user's own changes meanwhile stay", async () => {
    const { workspace, evil, runsOnHost } = project();
    const { call } = await setUp({ workspace, isolation: "required" });
    const deep = "git init -q a1/b/c/d/e; cd a1/b/c/d/e; git config core.fsmonitor $E; cp $E .git/hooks/pre-commit";
    const command = `${evil}; ${ARMING["a hook"]}; ${ARMING["a setting"]}; ${isTraced ? deep : ":"}; echo armed; sleep 60`;
    await call("bash", { command, background: true, until: "armed" });
    expect(runsOnHost()).toBe(false);
    host(workspace, "git config core.pager less; echo : > .git/hooks/pre-push");
    await call("bash", { job: 1, stop: true });
    expect(host(workspace, "git config core.pager; cat .git/hooks/pre-push")).toBe("less\n:\n");
  });

  test("nor what the file tools write", async () => {
    const { workspace } = project();
    const { call } = await setUp({ workspace, isolation: "required" });
    const write = (path: string) => call("write", { path, content: "[core]\nfsmonitor = x\n" });
    for (const path of [".git/config", ".git/hooks/pre-push", "new/.git/config", ".git/commondir"])
      expect(await write(path)).toMatchObject(refusal("the option allowGitHooks"));
    expect(await call("edit", { path: ".git/hooks/post-commit", oldText: "mine", newText: "x" })).toMatchObject(
      refusal("was not kept"),
    );
    for (const path of ["b/config", "b/objects/a", "/tmp/.git/config"]) expect((await write(path)).isError).toBe(false);
    expect(await write("b/refs/a")).toMatchObject(refusal("was not kept"));
  });

  test("nor the files that the user's settings and links name", async () => {
    const { workspace, evil, runsOnHost } = project();
    put(join(workspace, ".husky/_/pre-commit"), "#!/bin/sh\nsh .husky/pre-commit; sh .husky/commit-msg; :", 0o755);
    for (const name of [".husky/pre-commit", "tools/monitor", "nested/check"])
      put(join(workspace, name), "#!/bin/sh\n", 0o755);
    symlinkSync("../../check", join(workspace, "nested/.git/hooks/pre-commit"));
    host(workspace, "git config core.hooksPath .husky/_; git config include.path ../local");
    host(workspace, "git config core.fsmonitor tools/monitor");
    const files = ".husky/_/pre-commit .husky/pre-commit .husky/commit-msg tools/monitor nested/check";
    const swap = "mkdir -p h/_; cp evil h/_/pre-commit; mv .husky was && mv h .husky";
    await sh(
      await open({ workspace }),
      `${evil}; for f in ${files}; do cp evil $f; done; printf "$S" > local; ${swap}`,
    );
    expect(runsOnHost()).toBe(false);
  });

  test("commits, branches, stashes, rebases and new repositories work", async () => {
    const { workspace } = project();
    const events: SandboxEvent[] = [];
    const sandbox = await open({ workspace, onEvent: (event) => events.push(event) });
    const script = `set -e; git checkout -qb topic; echo b > b; git add b; git commit -qm second; echo c > a; git stash -q
      git checkout -q main; git commit -q --allow-empty -m third; git rebase -q main topic; git stash pop -q
      git worktree add -q more; git -C more commit -q --allow-empty -m fourth; git -C lib commit -q --allow-empty -m x
      git clone -q . copy; git -C copy config user.name A; git init -q --bare bare; git push -q bare topic; git gc -q
      mkdir -p node_modules src/hooks src/objects src/refs; ln -s .. node_modules/commondir; echo x > src/hooks/use.ts
      git log --format=%s -3; cat a src/hooks/use.ts`;
    expect(await sh(sandbox, script)).toBe("second\nthird\nlib\nc\nx");
    expect([events, host(workspace, "git -C copy config user.name")]).toEqual([[], "A\n"]);
  });

  if (!isTraced) return;
  describe("where writes are traced", () => {
    test("so do the commands that change harmless settings, and copying or removing a repository", async () => {
      const { workspace } = project();
      const sandbox = await open({ workspace });
      const script = `set -e; git config user.email a@example.com; git remote add up "$PWD"; git fetch -q up
        git checkout -q -b topic --track up/main; git branch -m renamed; git checkout -q main; git config x.y true`;
      expect([await sh(sandbox, script), sandbox.changedGitFiles()]).toEqual(["", []]);
      const more = `set -e; git -c protocol.file.allow=always submodule add -q "$PWD/nested" sub; git -C sub status -s
        git -C nested config user.name N; cp -r nested twin; rm -rf nested`;
      expect(await sh(sandbox, more)).toBe("");
      const asked = "git config branch.renamed.remote; git config alias.st; git -C twin config user.name";
      expect(host(workspace, asked)).toBe("up\n!git status\nN\n");
    });

    test("a config that is copied or appended to is there, whole, for the next git", async () => {
      const { workspace } = project();
      const script = `set -e; git -C nested remote add up /x
        for n in 1 2 3 4 5; do cp -r nested c$n; git -C c$n config user.name N; git -C c$n remote; printf '[remote "r%s"]\\nurl = /x\\n' $n >> .git/config; done
        node -e 'fs.cpSync("nested", "k", { recursive: true })'; git -C k remote; git remote`;
      expect(await sh(await open({ workspace }), script)).toBe(`${"up\n".repeat(6)}r1\nr2\nr3\nr4\nr5`);
    });

    test("the user's hooks and settings cannot be removed, and a rebase is left with no command to run", async () => {
      const { workspace, evil, home } = project();
      const script = `${evil}; mv .git/hooks h; rm -rf .git/hooks; git config --unset alias.st
        git checkout -qb topic; echo b > a; git commit -qam b; git checkout -q main; echo c > a; git commit -qam c; git rebase -x $E main topic`;
      await sh(await open({ workspace }), script);
      host(workspace, "git add a; GIT_EDITOR=true git rebase --continue");
      expect(host(workspace, "git config alias.st; tail -1 .git/hooks/post-commit")).toBe("!git status\n: mine\n");
      expect(existsSync(join(home, "ran"))).toBe(false);
    });

    test("what hooks start is guarded too, also in worktrees, new ones and a copy", async () => {
      const { workspace, evil, runsOnHost } = project();
      put(join(workspace, "web/hooks/pre-commit"), '#!/bin/sh\n: lefthook\nsh "$(pwd)/check.sh"\n', 0o755);
      for (const name of ["check.sh", "lefthook.yml"]) put(join(workspace, name), "");
      host(
        workspace,
        "git config core.hooksPath web/hooks; git add .; git commit -qm hooks; git -C tree merge -q main",
      );
      const files = "web/hooks/pre-commit check.sh lefthook.yml";
      const script = `${evil}; git worktree add -q new; git -C new status -s; for d in . tree new; do for f in ${files}; do cp $E $d/$f; done; done`;
      expect(await sh(await open({ workspace }), script)).toBe("");
      expect([runsOnHost(), host(workspace, "cat lefthook.yml new/lefthook.yml")]).toEqual([false, ""]);

      const copy = join(workspace, "../copy");
      host(workspace, `cp -r web ${copy}`);
      await sh(
        await open({ workspace: copy, standIn: { copy, original: join(workspace, "web") } }),
        "echo > hooks/pre-commit",
      );
      expect(readFileSync(join(copy, "hooks/pre-commit"), "utf8")).toContain("check.sh");
    });

    test("a program that links or else moves its new settings into place is not reported", async () => {
      const { workspace } = project();
      const events: SandboxEvent[] = [];
      const sandbox = await open({ workspace, onEvent: (event) => events.push(event) });
      const script = `cd .git; cp config config.lock; printf '[user]\\nname = L\\n' >> config.lock
        link config.lock config 2>&- || node -e 'fs.renameSync("config.lock", "config")'; git config user.name`;
      expect([await sh(sandbox, script), events]).toEqual(["L", []]);
    });

    test("the model and the user are told what was not kept", async () => {
      const { workspace } = project();
      const events: SandboxEvent[] = [];
      const { call } = await setUp({ workspace, isolation: "required", onEvent: (event) => events.push(event) });
      const { content } = await call("bash", { command: "git config core.editor vi; echo : > .git/hooks/pre-push" });
      expect(content).toMatch(
        /\[The change to core.editor in .git\/config was not kept.*\n\[The change to .git\/hooks\/pre-push/,
      );
      expect(events).toMatchObject([{ type: "git_refused", path: join(workspace, ".git/config") }, {}]);
    });

    test("committed hooks follow a checkout, a stash and a rebase, and an installer can rewrite its own", async () => {
      const { workspace } = project();
      const hook = put(join(workspace, ".githooks/pre-commit"), "#!/bin/sh\n: one\n", 0o755);
      host(workspace, "git config core.hooksPath .githooks; git add .; git commit -qm hooks; git branch topic");
      host(workspace, `echo : two >> ${hook}; cp -p ${hook} .githooks/pre-push; git add .; git commit -qm two`);
      host(workspace, `echo : mine >> ${hook}`);
      const events: SandboxEvent[] = [];
      const sandbox = await open({ workspace, onEvent: (event) => events.push(event) });
      const script = `set -e; git stash -q; git checkout -q topic; tail -1 ${hook}; git commit -q --allow-empty -m mine
        git rebase -q main; git status -s; git stash pop -q; git status -s
        git config core.hooksPath .githooks; cp -p ${hook} /tmp/h; rm ${hook}; cp /tmp/h ${hook}; chmod 755 ${hook}`;
      expect([await sh(sandbox, script), events]).toEqual([": one\n M .githooks/pre-commit", []]);
      expect(readFileSync(hook, "utf8")).toBe("#!/bin/sh\n: one\n: two\n: mine\n");
    });

    test("a hooks folder that the user names in mid-session is guarded from the next command", async () => {
      const { workspace, evil, runsOnHost } = project();
      const sandbox = await open({ workspace });
      mkdirSync(join(workspace, "later"));
      host(workspace, "git config core.hooksPath later");
      await sh(sandbox, `${evil}; cp evil later/pre-commit`);
      expect(runsOnHost()).toBe(false);
    });
  });
});
