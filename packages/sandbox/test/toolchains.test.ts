import { execFile, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { hostProgram } from "@fairlead/internals/host-files";
import { hasProgram, tempDir } from "@fairlead/testkit";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import type { SandboxOptions } from "../src/index.ts";
import { keptFolder } from "../src/toolchains/kept.ts";
import { canIsolate, listen, open, put, scratchHome, serveFolder, setEnv, setUp, sh } from "./helpers.ts";
import {
  DEBIAN_MAVEN,
  GRADLE,
  MVN,
  pom,
  PROJECTS,
  type Project,
  publishModule,
  publishMoving,
  searchPath,
  TOKEN,
} from "./projects.ts";

/** Another project's password, and the token in its registry's path. Neither looks like one. */
const [PASSWORD, IN_PATH] = ["dummyacorn", "dummywalnut"];
const MANAGERS = { RUSTUP_HOME: ".rustup", PYENV_ROOT: ".pyenv" };
const installed = Object.entries(MANAGERS).map(([name, usual]) => [name, process.env[name] ?? join(homedir(), usual)]);

// The machine's own proxy, registries and caches must play no part. Its version managers lie outside the tests' homes.
beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/_proxy$|^(p?npm|pip|uv|yarn|cargo|maven|gradle|xdg)_|^GO(?!ROOT)|^RUSTUP_AUTO/i.test(name))
      setEnv(name, undefined);
  for (const [name, folder] of installed) setEnv(name!, folder);
});

async function inSession(options: SandboxOptions, script: string) {
  const sandbox = await open(options);
  expect(sandbox.notices).toEqual([]);
  const output = await sh(sandbox, script);
  await sandbox.close();
  return output;
}

const lacks = (project: Project) =>
  spawnSync("sh", ["-c", 'command -v "$0"', project.program], { env: { PATH: searchPath(project) } }).status !== 0;

/** With its registry, and the user's own tool outside. */
async function withProject(project: Project) {
  const [site, { home, workspace }] = [tempDir(), scratchHome()];
  setEnv("PATH", searchPath(project));
  const maven = tempDir();
  symlinkSync(DEBIAN_MAVEN, join(maven, "team"));
  const serve = serveFolder(site, maven);
  // This makes a tool note the login that it sent.
  const server = createServer((asked, reply) => {
    serve(asked, reply.setHeader("vary", "Authorization"));
  });
  const { port } = await listen(server);
  const [url, othersUrl] = [`http://127.0.0.1:${port}/team`, `http://127.0.0.1:${port}/${IN_PATH}`];
  rmSync(join(home, ".npmrc"));
  for (const dependency of ["first", "second"]) project.publish(join(site, "team"), url, dependency);
  project.publish(join(site, IN_PATH), othersUrl, "third");
  for (const [path, text] of Object.entries(project.settings(url))) put(join(home, path), text);
  for (const [path, text] of Object.entries(project.files)) put(join(workspace, path), text);
  // Java ignores HOME, and so does yarn 1 for a real root.
  const env = {
    ...process.env,
    FAKEROOTKEY: "1",
    DISABLE_V8_COMPILE_CACHE: "1",
    MAVEN_OPTS: `-Duser.home=${home}`,
    GRADLE_USER_HOME: join(home, ".gradle"),
  };
  const user = async (script: string) =>
    (await promisify(execFile)("sh", ["-ec", script], { cwd: workspace, env })).stdout;
  const passes = async (options: SandboxOptions, script: string) =>
    expect(await inSession({ workspace, ...options }, `set -e; ${script}; echo passed`)).toMatch(/passed$/);

  return { home, workspace, site, url, port, othersUrl, user, passes };
}

describe.skipIf(!canIsolate || !hasProgram("python3"))("a real project", () => {
  for (const [name, project] of Object.entries(PROJECTS)) {
    test.skipIf(lacks(project))(
      `${name} builds offline, adds a package, and leaves the user's own as it was`,
      { timeout: 300_000 },
      async () => {
        const { workspace, port, othersUrl, user, passes } = await withProject(project);
        const cacheState = () => user(`find ~/${project.cache} -type f -exec cksum {} + | sort`);
        await user(`NAME=first; ${project.add}`);
        const logins = [PASSWORD, IN_PATH, btoa(`me:${PASSWORD}`), btoa(`me:${TOKEN}`)].join("|");
        const search = `grep -RlsE --exclude-dir=project '${logins}' ~; find ~ | grep -E '${logins}'; :`;
        if (project.leaveLogin) {
          const early = await open({ workspace });
          await sh(early, "true");
          await user(`cd ${tempDir()}; URL=${othersUrl.replace("//", `//me:${PASSWORD}@`)}; ${project.leaveLogin}`);
          expect(await user(`set +e; ${search.replace(`|${btoa(`me:${TOKEN}`)}`, "")}`)).not.toBe("");
          expect(await sh(early, search)).toBe("");
          await early.close();
        }
        const before = await cacheState();
        expect(before).not.toBe("");
        await passes(
          {},
          `(${project.build}); ! env | grep ${TOKEN}; test -z "$(grep -rls --exclude-dir=project ${TOKEN} ~)"`,
        );
        expect(await inSession({ workspace }, search)).toBe("");
        const allowHosts = [`127.0.0.1:${port}`, `registry.test:${port}`];
        await passes({ allowHosts, resolveHost: async () => ["127.0.0.1"] }, `NAME=second; ${project.add}`);
        await passes({}, `(${project.build}); chmod -R u+w ~/${project.cache}; rm -r ~/${project.cache}/*`);
        expect(await cacheState()).toBe(before);
        await user(
          name === "yarn 4" ? `yarn install; ${project.build}` : project.build.replace(/--offline|GOPROXY=off/, ""),
        );
        await user("chmod -R u+w ~");
      },
    );
  }

  for (const [name, addThird] of Object.entries({
    pnpm: "echo {} > package.json; pnpm add third; pnpm dlx third || :",
    Gradle: `touch settings.gradle; echo 'plugins { id "java" }' > build.gradle; NAME=third; ${PROJECTS.Gradle!.add}`,
  })) {
    const project = PROJECTS[name]!;
    test.skipIf(lacks(project)).each(name === "pnpm" ? ["had a cache", "had none"] : ["had a cache"])(
      `${name} keeps its downloads, and gets those of a user who %s and installs elsewhere`,
      { timeout: 300_000 },
      async (before) => {
        const { site, url, port, user, passes } = await withProject(project);
        project.publish(join(site, "team"), url, "third");
        const online = { allowHosts: [`127.0.0.1:${port}`] };
        if (before === "had a cache") await user(`NAME=first; ${project.add}`);
        await passes(online, `NAME=second; ${project.add}`);
        await user(`cd ${tempDir()}; ${addThird}`);
        await passes(
          {},
          `(${project.build}); NAME=third; ${project.add.replace(/pnpm add|compileJava/, "$& --offline")}`,
        );
        await passes({}, project.build);
      },
    );
  }

  const installedVersion = "grep -o '1\\.[0-9]' node_modules/first/package.json";
  for (const [name, [online, offline, script]] of Object.entries({
    npm: [
      "--prefer-online",
      "--offline",
      `rm -rf node_modules; npm install -s --no-save $HOW first; ${installedVersion}`,
    ],
    pnpm: [
      "",
      "--offline",
      `[ "$HOW" ] || pnpm cache delete first; rm -rf node_modules pnpm-lock.yaml; echo {} > package.json; pnpm add $HOW first@1 >&2; ${installedVersion}`,
    ],
    // Its offline mode finds nothing in a registry with such addresses, so this reads the list that it would use.
    "yarn 4": [
      "add",
      "",
      `echo {} > package.json; : > yarn.lock; [ -z "$HOW" ] || yarn add first@1
      grep -rho 'latest":"1..' ~/.yarn/berry/metadata | grep -o '1..'`,
    ],
    uv: ["--refresh", "--offline", "echo first | uv pip compile -q $HOW -o out -U - ; grep -o '1\\.[0-9]$' out"],
    cargo: [
      "",
      "--offline",
      `grep -q first Cargo.toml || echo "first = '1'" >> Cargo.toml; rm -f Cargo.lock; cargo fetch -q $HOW; grep -o '"1\\.[0-9]' Cargo.lock | cut -c2-`,
    ],
  })) {
    const project = PROJECTS[name]!;
    test.skipIf(lacks(project))(
      `${name} takes offline the version that either side saw last`,
      { timeout: 120_000 },
      async () => {
        const { workspace, site, url, port, user } = await withProject(project);
        const [refresh, resolve] = [`HOW=${online}; ${script}`, `HOW=${offline}; ${script}`];
        const release = (minor: number) => project.publish(join(site, "team"), url, "first", minor);
        const granted = { workspace, allowHosts: [`127.0.0.1:${port}`] };
        await user(refresh);
        release(1);
        expect(await inSession(granted, refresh)).toMatch(/1\.1$/);
        const early = await open({ workspace });
        await sh(early, "true");
        release(2);
        expect(await user(refresh)).toMatch(/1\.2\n$/);
        expect(await sh(early, resolve)).toMatch(/1\.1$/);
        expect(await inSession({ workspace }, resolve)).toMatch(/1\.2$/);
        await early.refreshCaches();
        expect(await sh(early, resolve)).toMatch(/1\.2$/);
        await early.close();
        expect(await inSession({ workspace }, resolve)).toMatch(/1\.2$/);
        release(3);
        await inSession(granted, refresh);
        await user(resolve);
        expect(await inSession({ workspace }, resolve)).toMatch(/1\.3$/);
      },
    );
  }

  const cargo = PROJECTS.cargo!;
  test.skipIf(lacks(cargo))(
    "cargo follows a branch that the user fetched later, once git has packed it too",
    async () => {
      const { workspace, user, passes } = await withProject(cargo);
      const commit = "git -C dep -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m next";
      await user(`cargo new -q --lib dep; git -C dep add .; echo 'dep.git = "file://${workspace}/dep"' >> Cargo.toml`);
      await user(`${commit}; cargo fetch; ${commit}`);
      await passes({}, "cargo update");
      await user(`${commit}; cargo update; git -C ~/.cargo/git/db/dep-* gc -q; rm Cargo.lock`);
      await passes({}, "cargo fetch --offline");
      expect(readFileSync(join(workspace, "Cargo.lock"), "utf8")).toContain(
        (await user("git -C dep rev-parse HEAD")).trim(),
      );
    },
  );

  const maven = PROJECTS.Maven!;
  test.skipIf(lacks(maven))(
    "Maven builds offline with the snapshots and ranges that either side resolved last",
    { timeout: 300_000 },
    async () => {
      const { workspace, site, url, port, user } = await withProject(maven);
      const dependencies = Object.entries({ stamped: "1-SNAPSHOT", range: "[1,2)" }).map(
        ([name, version]) =>
          `<dependency><groupId>example</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`,
      );
      const repository = `<repositories><repository><id>team</id><url>${url}</url></repository></repositories>`;
      put(join(workspace, "pom.xml"), pom("app", `${repository}<dependencies>${dependencies.join("")}</dependencies>`));
      const build = (flag: string) =>
        `${MVN} -X ${flag} 2>&1 | grep -m1 'compilePath =' | grep -o '/[^ ]*jar' | xargs cat`;
      const release = (number: number) => publishMoving(join(site, "team"), number);
      release(1);
      await user(build(""));
      release(2);
      expect(await inSession({ workspace, allowHosts: [`127.0.0.1:${port}`] }, build("-U"))).toBe("stamped2range2");
      expect(await inSession({ workspace }, build("-o"))).toBe("stamped2range2");
      release(3);
      await user(build("-U"));
      const lasting = await open({ workspace });
      expect(await sh(lasting, build("-o"))).toBe("stamped3range3");
      release(4);
      await user(build("-U"));
      void lasting.refreshCaches();
      expect(await sh(lasting, build("-o"))).toBe("stamped4range4");
    },
  );

  const gradle = PROJECTS.Gradle!;
  test.skipIf(lacks(gradle))(
    "Gradle builds offline with the snapshots and dynamic versions that either side resolved last",
    { timeout: 400_000 },
    async () => {
      const { workspace, site, port, user, passes } = await withProject(gradle);
      const release = (number: number, minor?: number) => publishMoving(join(site, "team"), number, minor);
      // More than one block of an index holds.
      const many = Array.from({ length: 520 }, (_, number) => `many${number}`);
      for (const name of ["own", ...many]) publishModule(join(site, "team"), name, "1", name);
      put(
        join(workspace, "build.gradle"),
        `[moving: ["plain:1-SNAPSHOT", "stamped:1-SNAPSHOT", "range:1.+"], own: ["own:1"], many: (0..519).collect { "many$it:1" }]
          .each { name, modules ->
            def files = configurations.create(name)
            modules.each { dependencies.add(name, "example:$it") }
            tasks.register(name) { doLast { file(name).text = files*.text.join(" ") } }
          }`,
      );
      const online = { allowHosts: [`127.0.0.1:${port}`] };
      const offline = async () => {
        await passes({}, `rm -f moving own many; ${GRADLE} --offline moving own many`);
        const [moving, ...rest] = ["moving", "own", "many"].map((name) => readFileSync(join(workspace, name), "utf8"));
        expect(rest).toEqual(["own", many.join(" ")]);
        return moving;
      };
      release(1);
      await user(`${GRADLE} moving many`);
      await passes(online, `${GRADLE} moving own`);
      release(2, 3);
      await user(`${GRADLE} --refresh-dependencies moving`);
      expect(await offline()).toBe("plain2 stamped2 range3");

      // The highest version is withdrawn, and the user's index is written last.
      release(3, 2);
      await passes(online, `${GRADLE} --refresh-dependencies moving`);
      await user(`${GRADLE} --refresh-dependencies own`);
      expect(await offline()).toBe("plain3 stamped3 range2");

      // Gradle adds to a joined table, in a second sandbox of the project.
      const busy = await open({ workspace });
      release(4);
      await passes(online, `${GRADLE} --refresh-dependencies moving`);
      await busy.close();
      expect(await offline()).toBe("plain4 stamped4 range4");
      const stamp = () =>
        inSession({ workspace }, "stat -c %y ~/.gradle/caches/modules-2/metadata-*/module-metadata.bin");
      expect(await stamp()).toBe(await stamp());

      const lasting = await open({ workspace });
      await sh(lasting, `${GRADLE} --offline moving`);
      release(5);
      await user(`${GRADLE} --refresh-dependencies moving`);
      await lasting.refreshCaches();
      await sh(lasting, `rm moving own; ${GRADLE} --offline moving own`);
      expect(await sh(lasting, "cat moving own")).toBe("plain5 stamped5 range5own");
    },
  );

  test.skipIf(lacks(gradle))(
    "what Gradle downloads is kept, though a job of it ran through a refresh",
    { timeout: 400_000 },
    async () => {
      const { workspace, site, port, user, passes } = await withProject(gradle);
      for (const name of ["early", "users", "late"]) publishModule(join(site, "team"), name, "1", name);
      put(
        join(workspace, "build.gradle"),
        `["early", "users", "late"].each { name ->
          def files = configurations.create(name)
          dependencies.add(name, "example:$name:1")
          tasks.register(name) { doLast { file(name).text = files*.text.join(" ") } }
        }
        tasks.register("pause") { doLast { System.out.println("paused"); while (!file("go").exists()) Thread.sleep(50) } }`,
      );
      mkdirSync(join(homedir(), ".gradle/caches/modules-2"), { recursive: true });
      const sandbox = await open({ workspace, allowHosts: [`127.0.0.1:${port}`] });
      const job = sandbox.spawn("sh", ["-c", `${GRADLE} early pause late`]);
      await once(job.stdout, "data");
      await user(`${GRADLE} --project-cache-dir ${tempDir()} users`);
      await sandbox.refreshCaches();
      put(join(workspace, "go"), "");
      expect((await job.exited).code).toBe(0);
      await sandbox.close();
      await passes({}, `rm early users late; ${GRADLE} --offline early users late`);
    },
  );

  const uv = PROJECTS.uv!;
  test.skipIf(lacks(uv))(
    "an environment that uv makes for the user never shows, however busy the host is",
    async () => {
      const { workspace, site, user } = await withProject(uv);
      await user(`NAME=first; ${uv.add}`);
      const wheel = join(site, IN_PATH, "third-1.0-py3-none-any.whl");
      const [search, wait] = [`grep -rls ${IN_PATH} ~/.cache/uv/archive-v0`, "do sleep 0.05; done"];
      const sandbox = await open({ workspace });
      const child = sandbox.spawn("sh", [
        "-c",
        `exec 3> found; echo; until [ -e go ]; ${wait}; { ${search}; echo done; } >&3`,
      ]);
      await once(child.stdout, "data");
      // Nothing else of this process runs until the command has searched.
      const script = `uv run --no-project --with ${wheel} true; ${search}; echo > go; until grep -q ^done found; ${wait}`;
      expect(String(execFileSync("sh", ["-ec", script], { cwd: workspace, timeout: 20_000 }))).toContain("direct_url");
      expect(readFileSync(join(workspace, "found"), "utf8")).toBe("done\n");
      expect(await inSession({ workspace }, search)).toBe("");
    },
  );

  test.skipIf(lacks(uv) || !existsSync("/dev/shm"))(
    "across file systems, a large wheel is copied only for a project that pins it",
    async () => {
      const { workspace, user, passes } = await withProject(uv);
      const elsewhere = setEnv("XDG_CACHE_HOME", mkdtempSync("/dev/shm/fairlead-test-"));
      onTestFinished(() => rmSync(elsewhere, { recursive: true }));
      await user(`for NAME in first second; do ${uv.add}; done; truncate -s 11M ~/.cache/uv/archive-v0/*/first.py`);
      setEnv("UV_CACHE_DIR", join(process.env.HOME!, ".cache/uv"));
      const list = "ls $UV_CACHE_DIR/archive-v0/* | grep py$ | sort | xargs";
      const other = tempDir();
      expect(await inSession({ workspace: other }, list)).toBe("second.py");
      put(join(other, "requirements.txt"), "First[all]==1.0");
      expect(await inSession({ workspace: other }, list)).toBe("first.py second.py");
      await passes({ workspace }, "rm -r .venv; uv sync --offline --locked");
    },
  );
});

describe.skipIf(!canIsolate || !hasProgram("pnpm"))("a program that pnpm installed", () => {
  function withTool() {
    const { home, workspace } = scratchHome();
    rmSync(join(home, ".npmrc"));
    put(join(home, "package/package.json"), '{"name":"tool","version":"1.0.0","bin":"main.js"}');
    put(join(home, "package/main.js"), '#!/usr/bin/env node\nconsole.log("ran")');
    const user = (script: string) => execFileSync("sh", ["-ec", script], { cwd: home, stdio: "pipe" });
    user("tar czf tool.tgz package");
    return { home, workspace, user };
  }
  async function runAlone(program: string) {
    const child = (await open({ workspace: undefined })).spawn(program, [], { programs: [process.execPath] });
    return (await Promise.all([text(child.stdout), text(child.stderr)])).join("").trim();
  }

  test("globally runs, also where the project has a store of its own, or there is no project", async () => {
    const { home, workspace, user } = withTool();
    const top = setEnv("PNPM_HOME", join(home, ".local/share/pnpm"));
    const usual = process.env.PATH;
    setEnv("PATH", `${top}/bin:${usual}`);
    user("pnpm add --global --offline ~/tool.tgz");
    put(join(top, "store/v10/https+++a.test+token/integrity.json"), TOKEN);
    const script = `tool; grep -rs ${TOKEN} ${top}`;
    expect(await inSession({ workspace }, script)).toBe("ran");
    expect(await runAlone("tool")).toBe("ran");
    put(join(workspace, "node_modules/.modules.yaml"), `storeDir: ${tempDir()}/.pnpm-store/v11\n`);
    expect(await inSession({ workspace }, script)).toBe("ran");

    // Before version 11, the programs lie in pnpm's folder itself.
    put(join(top, "old"), `#!/bin/sh\nexec node "$(dirname "$0")/global/5/node_modules/old/main.js"`, 0o755);
    put(join(top, "global/5/node_modules/old/main.js"), 'console.log("ran")');
    setEnv("PATH", `${top}:${usual}`);
    expect(await inSession({ workspace }, script.replace("tool", "old"))).toBe("ran");
    expect(await runAlone("old")).toBe("ran");
  });

  test("for one package of a workspace runs, there and from PATH", async () => {
    const { home, workspace, user } = withTool();
    put(join(workspace, "pnpm-workspace.yaml"), "packages: [a]");
    for (const folder of ["", "a"]) put(join(workspace, folder, "package.json"), "{}");
    user("cd project/a; pnpm add --offline ~/tool.tgz");
    expect(await inSession({ workspace }, "cd a; pnpm exec tool | tail -1; node_modules/.bin/tool")).toBe("ran\nran");
    setEnv("PATH", `${workspace}/a/node_modules/.bin:${process.env.PATH}`);
    expect(await inSession({}, `tool; cat ${home}/project/readme 2>/dev/null`)).toBe("ran");
  });
});

describe.skipIf(!canIsolate)("caches", () => {
  const registry = ".cargo/registry";

  test("what is downloaded stays with its project, and what is spoilt comes back", async () => {
    const { home, workspace } = scratchHome();
    for (const name of ["src/a/lib.rs", "src/b/lib.rs", "src/c/lib.rs", "index/old", "index/new"])
      utimesSync(put(join(home, registry, name), "user\n"), 1000, 1000);
    const inCache = (script: string, options = {}) =>
      inSession({ workspace, ...options }, `cd ~/${registry}; ${script}`);
    await inCache("rm -r src/a src/b; mkdir src/b src/d; echo own | tee src/b/more src/c/lib.rs src/d/lib.rs index/*");
    utimesSync(put(join(home, registry, "index/new"), "later\n"), 2 ** 32, 2 ** 32);
    const all = "grep -r . * | sort | xargs";
    expect(await inCache(all)).toBe(
      "index/new:later index/old:own src/a/lib.rs:user src/b/lib.rs:user src/b/more:own src/c/lib.rs:user src/d/lib.rs:own",
    );
    expect(await inCache(all, { workspace: tempDir() })).not.toContain("own");
    const copy = tempDir();
    expect(await inCache("cat src/d/*", { workspace: copy, standIn: { copy, original: workspace } })).toBe("own");
    expect(await inCache("cat src/d/*", { network: true })).toBe("own");
  });

  test("two sandboxes of one project both keep their downloads, until the project is gone", async () => {
    const { home, workspace } = scratchHome();
    put(join(home, registry, "user"), "");
    const both = [await open({ workspace }), await open({ workspace })];
    await Promise.all(both.map((sandbox, at) => sh(sandbox, `touch ~/${registry}/${at}`).then(() => sandbox.close())));
    expect(await inSession({ workspace }, `ls ~/${registry} | xargs`)).toBe("0 1 user");
    rmSync(workspace, { recursive: true });
    await inSession({}, "true");
    expect(readdirSync(keptFolder())).toEqual([]);
  });

  test("a new project at an old one's path gets none of its downloads", async () => {
    const { home, workspace } = scratchHome();
    put(join(home, registry, "user"), "");
    await inSession({ workspace }, `touch ~/${registry}/old`);
    rmSync(workspace, { recursive: true });
    mkdirSync(workspace);
    expect(await inSession({ workspace }, `ls ~/${registry}`)).toBe("user");
    expect(readdirSync(keptFolder())).toEqual([]);
  });

  test("above 10 GiB, the downloads that were used longest ago go, and so do any that are too large alone", async () => {
    put(join(scratchHome().home, registry, "user"), "");
    const sizes = ["4G", "4G", "4G", "11G"].map((size) => ({ size, workspace: tempDir() }));
    for (const { size, workspace } of sizes) await inSession({ workspace }, `truncate -s ${size} ~/${registry}/big`);
    const left = [];
    for (const { workspace } of sizes) left.push(await inSession({ workspace }, `ls ~/${registry} | xargs`));
    expect(left).toEqual(["user", "big user", "big user", "user"]);
  });

  test("what a project's mirror shares with the user's cache does not count as its downloads", async () => {
    const { home, workspace } = scratchHome();
    const [folder, resolved] = [".cache/yarn/v6/npm-a/node_modules/a", "https://a.test/a.tgz"];
    put(join(home, folder, ".yarn-metadata.json"), JSON.stringify({ remote: { resolved } }));
    truncateSync(put(join(home, folder, "big"), ""), 11 * 2 ** 30);
    put(join(workspace, "yarn.lock"), resolved);
    await inSession({ workspace }, `touch ~/${folder}/own`);
    expect(await inSession({ workspace }, `ls ~/${folder} | xargs`)).toBe("big own");
  });

  test("a user who is not root can clear away read-only downloads, and that changes no mode in the user's cache", () => {
    const { home } = scratchHome();
    const [cached, slot] = [put(join(home, "cached"), ""), join(keptFolder(), "gone-0")];
    put(join(slot, "lock"), join(home, "gone"));
    const script = 'mkdir -p a/b/c; ln "$0" a/b/c; chmod 500 a/b/c; chmod 0 a/b; chmod 400 a';
    execFileSync("sh", ["-ec", script, cached], { cwd: slot });
    const program = `import { takeSlot } from ${JSON.stringify(join(import.meta.dirname, "../src/toolchains/kept.ts"))};
      await (await takeSlot(".", ".", () => {})).close();`;
    const asOwner = process.geteuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
    execFileSync("env", [...asOwner, process.execPath, "--input-type=module", "-e", program]);
    expect([existsSync(slot), statSync(cached).mode & 0o111]).toEqual([false, 0]);
  });

  test("packages follow the user's cache, its records never show, and a path that is too long harms nothing", async () => {
    const { home, workspace } = scratchHome();
    const file = (name: string, text = "") => put(join(home, ".m2/repository", name), text);
    const shown = (options = {}) =>
      inSession({ workspace, ...options }, "cd ~/.m2/repository; find . -type f | cut -c3- | sort | xargs");
    const early = file("early/a.jar");
    file("early/b.jar.lastUpdated", `https\\://a.test/${TOKEN}`);
    file("early/m2e-lastUpdated.properties", `https\\://a.test/${TOKEN}`);
    expect(await shown()).toBe("early/a.jar");
    utimesSync(file("restored/a.jar"), 1000, 1000);
    rmSync(early);
    expect(await shown()).toBe("restored/a.jar");
    const { call } = await setUp({ workspace, isolation: "required" });
    expect((await call("read", { path: "~/.m2/repository/early/b.jar.lastUpdated" })).content).toContain("not exist");

    const deep = Array(30).fill("d".repeat(200)).join("/");
    execFileSync("mkdir", ["-p", deep], { cwd: join(home, ".m2/repository") });
    execFileSync("find", ["-type", "d", "-empty", "-execdir", "touch", "{}/a.jar", ";"], {
      cwd: join(home, ".m2/repository", deep.slice(0, 200)),
    });
    const events: string[] = [];
    const output = await shown({ onEvent: ({ type }: { type: string }) => events.push(type) });
    execFileSync("rm", ["-r", join(home, ".m2")]);
    expect([output, events]).toEqual(["restored/a.jar", []]);
  });

  test.each([
    ["is no table", "echo spoilt > a.bin"],
    ["is a link", "ln -sf $OTHER/a.bin ."],
    ["lies behind a link", "cd ..; rm -r metadata-2.107; ln -s $OTHER metadata-2.107"],
  ])("a kept table of Gradle's that %s gives way to the user's, in any format", async (_how, spoil) => {
    const [{ home, workspace }, other] = [scratchHome(), tempDir()];
    const table = put(join(home, ".gradle/caches/modules-2/metadata-2.107/a.bin"), "user");
    put(join(other, "a.bin"), "private");
    await inSession({ workspace }, `OTHER=${other}; cd ${dirname(table)}; ${spoil}`);
    expect(await inSession({ workspace }, `cat ${table}`)).toBe("user");
    expect(readFileSync(join(other, "a.bin"), "utf8")).toBe("private");
  });

  test.each([
    ["is no database", "echo spoilt > index.db"],
    ["is a link to another", "ln -sf $OTHER/index.db ."],
    ["lies behind a link", "cd ..; rm -r v11; ln -s $OTHER v11"],
  ])("a kept index of pnpm's that %s gives way to the user's", async (_how, spoil) => {
    const [{ home, workspace }, other] = [scratchHome(), tempDir()];
    const store = join(home, ".local/share/pnpm/store/v11");
    const add = (folder: string, key: string) => {
      const database = new DatabaseSync(join(folder, "index.db"));
      database.exec(
        `CREATE TABLE IF NOT EXISTS package_index (key PRIMARY KEY); INSERT INTO package_index VALUES ('${key}')`,
      );
      database.close();
    };
    mkdirSync(store, { recursive: true });
    add(store, "key-early");
    add(other, "key-private");
    await inSession({ workspace }, `OTHER=${other}; cd ${store}; ${spoil}`);
    add(store, "key-later");
    const keys = `grep -aoE 'key-(early|later|private)' ${store}/index.db | sort -u | xargs`;
    expect([await inSession({ workspace }, keys), readdirSync(other)]).toEqual(["key-early key-later", ["index.db"]]);
  });

  test("the snapshot that was installed last counts, whenever it was built", async () => {
    const { home, workspace } = scratchHome();
    const jar = put(join(home, ".m2/repository/g/a/1-SNAPSHOT/a-1-SNAPSHOT.jar"), "early");
    const install = (text: string, year: number) =>
      `cd ${dirname(jar)}; echo ${text} | tee ${jar} > maven-metadata-local.xml; touch -t ${year}01010000 ${jar}`;
    await inSession({ workspace }, install("own", 1999));
    expect(await inSession({ workspace }, `cat ${jar}`)).toBe("own");
    execFileSync("sh", ["-ec", install("later", 1998)]);
    expect(await inSession({ workspace }, `cat ${jar}`)).toBe("later");
  });

  test("a refresh shows a running child what the user has installed, and keeps what the project has", async () => {
    const { home, workspace } = scratchHome();
    const events: unknown[] = [];
    const jar = put(join(home, ".m2/repository/g/a/1-SNAPSHOT/a-1-SNAPSHOT.jar"), "early ");
    const later = join(home, "go/pkg/mod/later");
    mkdirSync(dirname(later), { recursive: true });
    const sandbox = await open({ workspace, onEvent: (event) => events.push(event) });
    const look = `cat ${jar} ${later} ~/.m2/repository/own 2>&-`;
    const child = sandbox.spawn("sh", ["-c", `echo own > ~/.m2/repository/own; ${look}; echo >&2; read x; ${look}`]);
    const output = text(child.stdout);
    await once(child.stderr, "data");
    execFileSync("sh", ["-ec", `rm ${jar}; printf 'new ' | tee ${jar} ${later}`]);
    await sandbox.refreshCaches();
    child.stdin.end();
    expect([await output, events]).toEqual(["early own\nnew new own\n", []]);
  });

  test("a refresh lets commands download beside what a job has open, and shows all once the job has ended", async () => {
    const { home, workspace } = scratchHome();
    const events: unknown[] = [];
    const repository = join(home, ".m2/repository");
    const snapshot = put(join(repository, "g/a/1-SNAPSHOT/a-1-SNAPSHOT.jar"), "early");
    const sandbox = await open({ workspace, onEvent: (event) => events.push(event) });
    const download = (name: string) => `cd ${repository}; mkdir -p org/${name}; echo ${name} > org/${name}/jar`;
    const job = sandbox.spawn("sh", ["-c", `${download("both")}; exec 3<org/both/jar 4<${snapshot}; echo; read x`]);
    await once(job.stdout, "data");
    execFileSync("sh", ["-ec", `${download("both")}; rm ${snapshot}; echo new > ${snapshot}`]);
    await sandbox.refreshCaches();
    expect(await sh(sandbox, `${download("own")}; cat org/*/jar`)).toBe("both\nown");
    job.stdin.end();
    await job.exited;
    expect(await sh(sandbox, `cat ${snapshot}`)).toBe("new");
    expect(events).toEqual([{ type: "cache_fault", message: expect.stringContaining(`files of ${repository} open`) }]);
  });

  test("Maven's wrapper runs what the user has, without the address that it came from", async () => {
    const { home, workspace } = scratchHome();
    const maven = ".m2/wrapper/dists/apache-maven-3.9.9/1a2b";
    put(join(home, maven, "bin/mvn"), "#!/bin/sh\necho ran", 0o755);
    put(join(home, maven, "mvnw.url"), `https://me:${TOKEN}@a.test/apache-maven-3.9.9-bin.zip`);
    expect(await inSession({ workspace }, `~/${maven}/bin/mvn; grep -rs ${TOKEN} ~/.m2`)).toBe("ran");
  });

  test("a yarn cache is shown whose names would not fit on a command line", async () => {
    const { home, workspace } = scratchHome();
    const [cache, resolved] = [join(home, ".cache/yarn/v6"), "https://a.test/a.tgz"];
    put(join(cache, "npm-a/node_modules/a/.yarn-metadata.json"), JSON.stringify({ remote: { resolved } }));
    put(join(workspace, "yarn.lock"), resolved);
    const count = Math.min(Number(execFileSync("getconf", ["ARG_MAX"])), 6 * 2 ** 20) / 250;
    for (let number = 0; number < count; number++) put(join(cache, `npm-${number}`.padEnd(250, "x")), "");
    expect(await inSession({ workspace }, "ls ~/.cache/yarn/v6")).toBe("npm-a");
  });

  test("the read tool sees a package's source, wherever it came from", async () => {
    const { home, workspace } = scratchHome();
    put(join(home, registry, "src/theirs.rs"), "of the user");
    symlinkSync(put(join(home, ".cargo/credentials.toml"), TOKEN), join(home, registry, "link"));
    const { call } = await setUp({ workspace, isolation: "required" });
    await call("bash", { command: `echo downloaded > ~/${registry}/src/ours.rs` });
    const read = async (name: string) => (await call("read", { path: `~/${registry}/${name}` })).content;
    expect([await read("src/theirs.rs"), await read("src/ours.rs")]).toEqual(["of the user", "downloaded\n"]);
    expect(await read("link")).toContain("does not exist");
  });

  test("folders that the user has moved are found, but a command cannot name one", async () => {
    const [{ workspace }, elsewhere] = [scratchHome(), tempDir()];
    put(join(setEnv("CARGO_HOME", join(elsewhere, "cargo, and: more")), "registry/crate"), "crate");
    put(join(setEnv("GOPATH", join(elsewhere, "go")), "pkg/mod/module"), "module");
    put(join(setEnv("XDG_CACHE_HOME", join(elsewhere, "cache")), "uv/binaries-v0/wheel"), "wheel");
    put(join(setEnv("PIP_FIND_LINKS", join(elsewhere, "wheels")), "local"), "local");
    const pnpm = setEnv("PNPM_HOME", join(elsewhere, "pnpm"));
    put(join(pnpm, "store/v10/files/file"), "store");
    setEnv("PATH", `${pnpm}:${process.env.PATH}`);
    setEnv("GOPROXY", `https://me:${TOKEN}@a.test/go?key=${TOKEN}|https://me:${TOKEN}/x@b.test,direct`);
    const script = `for file in ~/${registry}/crate ~/go/pkg/mod/module $UV_CACHE_DIR/binaries-v0/wheel $PIP_FIND_LINKS/local ${pnpm}/store/v10/files/file
      do cat $file; echo; done | xargs; touch ${pnpm}/store/new; echo $GOPROXY`;
    expect(await inSession({ workspace }, script)).toBe("crate module wheel local store\nhttps://a.test/go|,direct");
    expect(existsSync(join(pnpm, "store/new"))).toBe(false);

    const secret = dirname(put(join(elsewhere, "private/key"), TOKEN));
    put(join(workspace, "node_modules/.modules.yaml"), `storeDir: ${secret}/v10\n`);
    symlinkSync(secret, join(workspace, "node_modules/registry"));
    setEnv("CARGO_HOME", join(workspace, "node_modules"));
    expect(await inSession({ workspace }, `grep -rs ${TOKEN} ${secret} ~/.cargo; echo $CARGO_HOME`)).toBe(
      process.env.CARGO_HOME,
    );
  });

  test("where no overlay can be mounted, a cache is read-only or is named as missing", async () => {
    const { home, workspace } = scratchHome();
    for (const cache of [registry, ".cache/uv"]) put(join(home, cache, "file"), "user");
    // The host takes `mount` from PATH, and this one has none.
    const programs = tempDir();
    for (const name of ["bwrap", "nsenter", "git", "sh", "cat", "touch"])
      symlinkSync(
        spawnSync("sh", ["-c", `command -v ${name}`])
          .stdout.toString()
          .trim(),
        join(programs, name),
      );
    setEnv("PATH", programs);
    const sandbox = await open({ workspace });
    expect(sandbox.notices.map(({ message }) => message)).toEqual([
      expect.stringContaining(`without ${home}/.cache/uv`),
    ]);
    const output = await sh(sandbox, `cat ~/${registry}/file; touch ~/${registry}/file ~/.cache/uv/new`);
    expect(output).toMatch(/^usertouch: [^\n]*registry\/file.: Read-only file system$/);
  });

  test("a sandbox with no workspace does not run a bubblewrap that another's workspace has put on PATH", async () => {
    const { home, workspace } = scratchHome();
    const programs = tempDir();
    for (const name of ["bwrap", "nsenter", "git", "sh"]) symlinkSync(hostProgram(name)!, join(programs, name));
    setEnv("PATH", `${workspace}/bin:${programs}`);
    put(join(workspace, "bin/bwrap"), `#!/bin/sh\n: > ${home}/ran`, 0o755);
    const both = await Promise.all([open({ workspace }), open({})]);
    expect(both.map(({ isolated }) => isolated)).toEqual([true, true]);
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  test("sandboxes that start together each see what was cached before, though others close meanwhile", async () => {
    const { home } = scratchHome();
    const jar = (n: number) => join(home, `.m2/repository/g/a/${n}/a-${n}.jar`);
    for (let n = 100; n < 1100; n++) put(jar(n), "old");
    const seen = [];
    for (let n = 0; n < 12; n++) {
      put(jar(n), `jar ${n}`);
      const sandbox = await open({ workspace: tempDir() });
      seen.push(n % 2 ? sh(sandbox, `cat ${jar(n)}`) : sandbox.close());
    }
    expect(await Promise.all(seen)).toEqual(seen.map((_, n) => (n % 2 ? `jar ${n}` : undefined)));
  });

  test("a cache that is all of ~/.cache is not shown", async () => {
    const { home, workspace } = scratchHome();
    put(join(setEnv("PIP_CACHE_DIR", join(home, ".cache")), "huggingface/token"), TOKEN);
    expect(await inSession({ workspace }, `grep -rs ${TOKEN} ~/.cache; echo searched`)).toBe("searched");
  });

  test("a cache that cannot be mounted does not take the others with it", async () => {
    const { home, workspace } = scratchHome();
    put(join(home, registry, "file"), "user");
    // Linux stacks nothing on this file system.
    setEnv("GOMODCACHE", "/proc/fs");
    const first = await open({ workspace });
    expect(first.notices.map(({ message }) => message)).toEqual([expect.stringContaining("without /proc/fs")]);
    await sh(first, `touch ~/${registry}/own`);
    await first.close();
    expect(await sh(await open({ workspace }), `ls ~/${registry} | xargs`)).toBe("file own");
  });

  if (process.geteuid?.() === 0)
    test("root works with another user's home, and leaves nothing in it", async () => {
      const home = setEnv("HOME", tempDir());
      put(join(home, registry, "file"), "");
      chownSync(home, 65_534, 65_534);
      chmodSync(home, 0o700);
      expect(await inSession({}, `touch ~/${registry}/own; echo works`)).toMatch(/works$/);
      expect(readdirSync(home)).toEqual([".cargo"]);
    });

  test.each([
    ["https://a.test/team/api/v1/crates", "https://a.test/team/api/v1/crates"],
    ["https://static.crates.io/crates", "https://static.crates.io/crates"],
    [`https://a.test/${IN_PATH}/{crate}-{version}.crate`, "https://a.test"],
  ])("cargo's address for downloads, %s, is shown as %s", async (dl, shown) => {
    const { home, workspace } = scratchHome();
    put(join(workspace, ".cargo/config.toml"), 'registries.a.index = "sparse+https://a.test/team/index/"');
    put(join(home, registry, "index/a/config.json"), JSON.stringify({ dl, api: dl }));
    expect(JSON.parse(await inSession({ workspace }, `cat ~/${registry}/index/a/config.json`))).toEqual({ dl: shown });
  });

  test("an address that only a hidden file names is not shown, even if that is hidden late", async () => {
    const { home, workspace } = scratchHome();
    const dl = `https://a.test/${IN_PATH}`;
    put(join(workspace, ".cargo/config.toml"), `registries.a.index = "sparse+${dl}/index/"`);
    put(join(home, registry, "index/a/config.json"), JSON.stringify({ dl }));
    const sandbox = await open({ workspace });
    const shown = async () => JSON.parse(await sh(sandbox, `cat ~/${registry}/index/a/config.json`));
    expect(await shown()).toEqual({ dl });
    await sandbox.hide([".cargo/config.toml"]);
    expect(await shown()).toEqual({ dl: "https://a.test" });
  });

  test("a program runs that is a relative link, in a folder that PATH names through a link", async () => {
    const top = tempDir();
    put(join(top, "v1/node_modules/tool/main"), "#!/bin/sh\necho ran", 0o755);
    mkdirSync(join(top, "v1/bin"));
    symlinkSync("../node_modules/tool/main", join(top, "v1/bin/tool"));
    symlinkSync("v1", join(top, "current"));
    setEnv("PATH", `${top}/current/bin:${process.env.PATH}`);
    expect(await inSession({}, "tool")).toBe("ran");
  });

  test("settings that cannot be parsed are named, and not quoted", async () => {
    const { home, workspace } = scratchHome();
    put(join(home, ".cargo/config.toml"), `token = "${TOKEN}`);
    const messages = (await open({ workspace })).notices.map(({ message }) => message).join();
    expect(messages).toContain("settings for cargo");
    expect(messages).not.toContain(TOKEN);
  });
});
