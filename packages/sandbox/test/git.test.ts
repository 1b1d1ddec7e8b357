import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, tempDir } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import type { Sandbox } from "../src/index.ts";
import { canIsolate, modes, open, put, scratchHome, setEnv, setUp, sh } from "./helpers.ts";

const IDENTITY = "[user]\n\tname = Test\n\temail = test@example.com\n";
const COMMIT = "echo x > new; git add -A; git commit -qm made && git log -1 --format=%an:%s";
const host = (cwd: string, script: string) =>
  execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
const said = ({ notices }: Sandbox) => notices.map(({ message }) => message).join("\n");

/** A home with a repository `project`, which has a subfolder `app`. */
function repository() {
  const { home, workspace: project } = scratchHome();
  setEnv("XDG_CONFIG_HOME", "");
  put(join(home, ".gitconfig"), IDENTITY);
  put(join(project, "app/file"), "1\n");
  host(project, "git init -q; git add -A; git commit -qm first");
  return { home, project };
}

function addSubmodule(home: string, project: string) {
  host(home, "git clone -q project library");
  host(project, "git -c protocol.file.allow=always submodule add -q ../library lib; git commit -qm lib");
  return join(project, "lib");
}

describe.skipIf(!canIsolate || !hasProgram("git"))("git", () => {
  const TIDY = "git worktree prune; git -c gc.worktreePruneExpire=now gc -q --prune=now";

  test.each([
    ["the main checkout", "project", {}],
    ["a folder around the repository", "", {}],
    ["a subfolder", "project/app", { repo: true }],
    ["a linked worktree", "linked", { repo: true }],
    ["a linked worktree with a writable grant", "linked", { writable: ["project/.git"] }],
  ])("tidying in %s leaves unseen worktrees whole", async (_name, folder, { writable = [], ...options }) => {
    const { home, project } = repository();
    host(project, "git worktree add -q ../linked");
    // The home itself cannot be a workspace.
    setEnv("HOME", folder ? home : tempDir());
    const workspace = join(home, folder);
    const sandbox = await open({ workspace, writable: writable.map((path) => join(home, path)), ...options });
    const sibling = join(tempDir(), "sibling");
    host(project, `git worktree add -q ${sibling}; cd ${sibling}; echo staged > work; git add work`);

    const enter = folder ? "" : "cd project;";
    expect(await sh(sandbox, `${enter} ${TIDY}`)).toBe("");
    await sh(
      sandbox,
      `${enter} git worktree remove --force --force ${sibling}; git worktree repair; rm -rf ${sibling}; ${TIDY}`,
    );
    expect(host(sibling, "git status -s; git show :work")).toBe("A  work\nstaged");
  });

  test("so does tidying in a submodule, and the sandbox's own worktrees come and go", async () => {
    const { home, project } = repository();
    host(addSubmodule(home, project), "git worktree add -q ~/sibling");
    const own = "git worktree add -q /tmp/own; rm -rf /tmp/own; git worktree prune; git worktree list | wc -l";
    expect(await sh(await open({ workspace: project }), `(cd lib; ${TIDY}); ${own}`)).toBe("1");
    expect(host(join(home, "sibling"), "git log --format=%s")).toBe("first");
  });

  test.each(["subfolder", "linked worktree", "submodule"])(
    "a %s is told of repo, and commits with it",
    async (kind) => {
      const { home, project } = repository();
      host(project, "git worktree add -q ../linked");
      const workspace =
        kind === "submodule"
          ? addSubmodule(home, project)
          : join(home, kind === "subfolder" ? "project/app" : "linked");
      const confined = await setUp({ isolation: "required", workspace, labels: { repo: "--repo" } });
      expect(confined.sandbox.notices).toEqual([
        { message: expect.stringContaining("--repo"), forModel: expect.not.stringContaining(home) },
      ]);
      expect(await confined.call("bash", { command: COMMIT })).toMatchObject({
        isError: true,
        content: expect.stringContaining("--repo"),
      });

      const granted = await open({ workspace, repo: true });
      expect([said(granted), await sh(granted, COMMIT)]).toEqual(["", "Test:made"]);
      expect(host(workspace, "git status -s; git log -1 --format=%s")).toBe("made");
    },
  );

  test("the rest of the tree is read-only, and a repository that holds the home is not granted", async () => {
    const { home, project } = repository();
    const sandbox = await open({ workspace: join(project, "app"), repo: true });
    expect(await sh(sandbox, "cat ../readme; touch ../readme")).toMatch(/^hello.*Read-only/);
    host(home, "git init -q; mkdir loose");
    const loose = await open({ workspace: join(home, "loose"), repo: true });
    expect(said(loose)).toContain("your home folder");
    expect(await sh(loose, "cat ~/.npmrc")).not.toContain("dummy-secret");
    expect(said(await open({ workspace: join(home, "loose") }))).toBe("");
  });

  test.each([
    ["a pointer", "rm -rf .git; echo gitdir: $OTHER/.git > .git"],
    ["a pointer to a worktree", "rm -rf .git; echo gitdir: $OTHER/.git/worktrees/tree > .git"],
    ["a link", "rm -rf .git; ln -s $OTHER/.git .git"],
    ["commondir", "echo $OTHER/.git > .git/commondir"],
    ["core.worktree", "git config core.worktree $OTHER"],
    ["core.excludesFile", "git config core.excludesFile $OTHER/key"],
    ["an include", "git config include.path $OTHER/.git/config"],
    ["a program", "git config core.fsmonitor 'touch $OTHER/ran'; git config pager.config 'touch $OTHER/ran'"],
  ])("%s that a command writes does not widen the next sandbox", async (_name, script) => {
    const { home, project } = repository();
    const other = join(home, "other");
    put(join(other, "key"), "dummy-secret");
    host(other, "git init -q; git add -A; git commit -qm a; git worktree add -q ../tree; git config a.b dummy-secret");
    await sh(await open({ workspace: project }), script.replaceAll("$OTHER", other));
    const next = await open({ workspace: project, repo: true });
    expect(await sh(next, `grep -rs dummy-secret ~; ls ${other} 2>/dev/null`)).toBe("");
    expect(existsSync(join(other, "ran"))).toBe(false);
  });

  test("nor does removing .git, a program on PATH, or a file of the user's settings in the workspace", async () => {
    const { home, project } = repository();
    const workspace = join(project, "app");
    host(workspace, "git init -q");
    put(join(home, ".gitconfig"), `[include]\npath = ${workspace}/settings\n[core]\nattributesFile = ~/attributes`);
    symlinkSync(join(workspace, "attributes"), join(home, "attributes"));
    setEnv("PATH", `${workspace}:${process.env.PATH}`);
    const plant = `rm -rf .git; ln -s ~/.npmrc attributes; /usr/bin/git config -f settings core.excludesFile ~/.npmrc`;
    await sh(await open({ workspace, repo: true }), plant);
    for (const name of ["git", "nsenter"]) put(join(workspace, name), `#!/bin/sh\ntouch ${home}/ran`, 0o755);
    expect(await sh(await open({ workspace, repo: true }), "grep -rs dummy-secret ~; ls ..")).toBe("app");
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  test("in a subfolder the model is told that a switch of branch needs the rest of the tree", async () => {
    const { project } = repository();
    host(project, "git branch old; echo new > readme; git commit -qam second");
    const options = { isolation: "required", workspace: join(project, "app"), repo: true } as const;
    const { sandbox, call } = await setUp(options);
    expect([said(sandbox), sandbox.briefing]).toEqual(["", [expect.stringContaining("the option writable")]]);
    for (const command of ["git checkout -q old", `node -e 'fs.promises.mkdir("../a/b", { recursive: true })'`])
      expect((await call("bash", { command })).content).toContain(`[${sandbox.briefing[0]}]`);

    const whole = await open({ ...options, writable: [project] });
    expect([whole.briefing, await sh(whole, "git reset -q --hard; cat ../readme")]).toEqual([[], "hello"]);
  });

  test("changes to hooks and config are listed once, and commits are not", async () => {
    const { home, project } = repository();
    addSubmodule(home, project);
    host(project, "git config core.hooksPath .husky");
    const sandbox = await open({ workspace: project, allowGitHooks: true });
    await sh(sandbox, `${COMMIT}; git config core.hooksPath .husky; git checkout -qb topic`);
    expect(sandbox.changedGitFiles()).toEqual([]);
    const files = [".git/config", ".git/hooks/pre-push", ".git/modules/lib/config", ".husky/pre-commit", "lib/.git"];
    await sh(sandbox, `mkdir -p .husky; for f in ${files.join(" ")}; do echo >> $f; done; mkfifo .git/hooks/stall`);
    expect(sandbox.changedGitFiles()).toEqual([...files, ".git/hooks/stall"].sort().map((name) => join(project, name)));
    await sh(sandbox, "git worktree add -q /tmp/trial");
    expect(sandbox.changedGitFiles()).toEqual([]);
    await sh(sandbox, "echo /tmp > .git/worktrees/trial/commondir");
    expect(sandbox.changedGitFiles()).toEqual([join(project, ".git/worktrees/trial/commondir")]);
  });
});

for (const { isolation, skip } of modes) {
  describe.skipIf(skip || !hasProgram("git"))(`git, isolation ${isolation}`, () => {
    test("a commit is the one that the user's own git would make", async () => {
      const { home, project } = repository();
      const settings = setEnv("XDG_CONFIG_HOME", join(home, "settings"));
      put(join(settings, "git/config"), `[includeIf "gitdir:${project}/"]\npath = work\n[core]\nautocrlf = input`);
      put(join(settings, "git/work"), '[user]\nname = "W \\"Q\\" O;rk"\nemail = w@example.com\n[a]\nb = dummy-secret');
      put(join(settings, "git/ignore"), ".envrc\n");
      put(join(settings, "git/attributes"), "*.dat -text\n");
      put(join(home, ".gitconfig"), "");
      for (const name of [".envrc", "a.txt", "b.dat"]) put(join(project, name), "x\r\n");
      const commit =
        "git add -A 2>/dev/null; git commit -qm made; git log -1 --format='%an %ae %cn %T'; git reset -q HEAD~";
      const sandbox = await open({ workspace: project, isolation });
      const made = await sh(sandbox, commit);
      expect([made, made]).toEqual([host(project, commit), expect.stringContaining('W "Q" O;rk w@example.com')]);
      if (sandbox.isolated) expect(await sh(sandbox, "grep -rs dummy-secret ~")).toBe("");
    });

    test("a rebase, a merge and an amend finish with no editor", async () => {
      const { project } = repository();
      host(project, "git config core.editor false");
      const script = `
        git branch base; git checkout -qb topic; echo a > readme; git commit -qam a
        git checkout -q base; echo b > readme; git commit -qam b; git checkout -q topic
        git rebase -i base; echo c > readme; git add readme
        git rebase --continue && git commit --amend && git checkout base && git merge --no-ff --edit topic`;
      await sh(await open({ workspace: project, isolation }), script);
      expect(host(project, "git log --format=%s --topo-order")).toMatch(/^Merge.*\na\nb\nfirst$/);
    });
  });
}

describe.skipIf(!canIsolate)("what the workspace needs from outside", () => {
  test("a virtual environment's Python is named, and that grant makes it work", async () => {
    const { home, workspace } = scratchHome();
    const prefix = join(home, ".conda/envs/work");
    put(join(prefix, "bin/python3.12"), `#!/bin/sh\ncat ${put(join(prefix, "lib/os.py"), "works")}`, 0o755);
    symlinkSync("python3.12", join(prefix, "bin/python"));
    put(join(workspace, ".venv/pyvenv.cfg"), `home = ${prefix}/bin\n`);
    mkdirSync(join(workspace, ".venv/bin"));
    symlinkSync(join(prefix, "bin/python"), join(workspace, ".venv/bin/python"));
    expect(said(await open({ workspace, labels: { readable: "--allow-read" } }))).toMatch(
      new RegExp(`^\\.venv needs .* give --allow-read ${prefix}$`),
    );
    const granted = await open({ workspace, readable: [prefix] });
    expect([said(granted), await sh(granted, ".venv/bin/python")]).toEqual(["", "works"]);
  });

  test("so is a linked folder, but never the home or its dot files", async () => {
    const { home, workspace } = scratchHome();
    const targets = { data: tempDir(), keys: join(home, ".npmrc"), all: home, near: "readme" };
    for (const [name, target] of Object.entries(targets)) symlinkSync(target, join(workspace, name));
    expect(said(await open({ workspace }))).toMatch(new RegExp(`^data needs .* ${targets.data}$`));
  });
});
