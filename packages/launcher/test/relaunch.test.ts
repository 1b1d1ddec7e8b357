import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram, isAlive, repoRoot, tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";

// The Node that runs the tests poses as an old one, and a script as micromamba. `npm run check:packages` uses the real ones.
const BIN = `
  import { readFileSync } from "node:fs";
  if (process.execArgv.includes("--no-deprecation")) {
    Object.defineProperty(process.versions, "node", { value: "20.0.0" });
    await (await import(${JSON.stringify(join(import.meta.dirname, "../src/relaunch.mjs"))})).relaunch();
  } else {
    const [mode, value] = process.argv.slice(2);
    if (mode === "cat") process.stdout.write(readFileSync(value));
    if (mode === "exit") process.exit(Number(value));
    if (mode === "count") for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => console.log(name));
    if (mode === "count" || mode === "wait") console.log(process.pid), setInterval(() => {}, 1000);
  }`;
const NODE = `#!/bin/sh\nexec "${process.execPath}" "$@"\n`;
const MICROMAMBA = `#!/bin/sh
  PATH=/usr/bin:/bin
  echo $$ >>"$HOME/installs"; echo chatter; echo chatter >&2
  [ ! -e "$HOME/offline" ] || { echo "no route" >&2; exit 3; }
  mkdir -p "$5/bin"
  while [ -e "$HOME/hold" ]; do sleep 0.05; done
  cp "$HOME/good-node" "$5/bin/node"`;

function machine(programs: Record<string, string> = {}) {
  const home = tempDir();
  const write = (path: string, text = "") => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  };
  for (const [path, text] of Object.entries({ ...programs, "bin.mjs": BIN, "good-node": NODE })) write(path, text);
  const env: NodeJS.ProcessEnv = { HOME: home, PATH: `relative:${home}/a:${home}/b` };
  const start = (command: string, args: string[], extra: number[] = []) => {
    const child = spawn(command, args, { cwd: home, env, detached: true, stdio: ["pipe", "pipe", "pipe", ...extra] });
    const seen = { stdout: "", stderr: "" };
    child.stdout!.on("data", (bytes) => (seen.stdout += bytes));
    child.stderr!.on("data", (bytes) => (seen.stderr += bytes));
    onTestFinished(() => void child.kill("SIGKILL"));
    const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...seen }));
    const lines = (count: number) =>
      until(() => seen.stdout.split("\n").length > count && seen.stdout.trim().split(/\r?\n/));
    return { child, ended, lines };
  };
  const launch = (args: string[], extra?: number[]) =>
    start(process.execPath, ["--no-deprecation", "bin.mjs", ...args], extra);
  const installs = () =>
    existsSync(join(home, "installs")) ? readFileSync(join(home, "installs"), "utf8").trim().split("\n") : [];
  const cache = join(home, ".cache/fairlead", `${process.platform}-${process.arch}`);
  return { home, env, cache, write, start, launch, installs };
}

test("a Node later on PATH is used before any download, with one line, the arguments and the exit status", async () => {
  const old = "#!/bin/sh\necho 24.16.0 3.46.1";
  const m = machine({ "relative/node": NODE, "a/node": old, "b/node": NODE, "a/micromamba": MICROMAMBA });
  expect(await m.launch(["exit", "7"]).ended).toEqual({
    code: 7,
    signal: null,
    stdout: "",
    stderr: `fairlead: Node 20.0.0 is not supported; using ${m.home}/b/node\n`,
  });
  expect(m.installs()).toEqual([]);
});

// As bash and zsh write `<(command)`.
test.each(["/dev/fd", "/proc/self/fd"].filter(existsSync))("a descriptor named in %s is passed on", async (folder) => {
  const m = machine({ "a/node": NODE, input: "text" });
  const input = openSync(join(m.home, "input"), "r");
  onTestFinished(() => closeSync(input));
  expect((await m.launch(["cat", `${folder}/3`], [input]).ended).stdout).toBe("text");
});

test("with no Node and no micromamba, it says what to install", async () => {
  const { code, stderr } = await machine().launch(["exit", "0"]).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^fairlead: .*install Node 24.*micromamba.*\n$/)]);
});

test("first runs at once share one install, under XDG_CACHE_HOME, and a damaged one is mended", async () => {
  const m = machine({ "a/micromamba": MICROMAMBA });
  m.env.XDG_CACHE_HOME = join(m.home, "xdg");
  for (const { code, stdout, stderr } of await Promise.all([1, 2, 3].map(() => m.launch(["exit", "0"]).ended))) {
    expect([code, stdout, stderr]).toEqual([0, "", expect.stringMatching(/^fairlead: .*xdg\/fairlead.*\n$/)]);
  }
  expect(m.installs()).toHaveLength(1);
  rmSync(join(m.cache.replace(".cache", "xdg"), "node/bin/node"));
  expect((await m.launch(["exit", "0"]).ended).code).toBe(0);
  expect(m.installs()).toHaveLength(2);
});

test.each(["SIGKILL", "SIGINT"] as const)("an install that %s cut short is begun again", async (signal) => {
  const m = machine({ "a/micromamba": MICROMAMBA, hold: "" });
  const first = m.launch(["exit", "0"]);
  const installer = Number(await until(() => m.installs()[0]));
  // The launcher tells its witness of the installer just after starting it, and only then sleeps.
  if (process.platform === "linux")
    await until(() => /\) S /.test(readFileSync(`/proc/${first.child.pid}/stat`, "utf8")));
  first.child.kill(signal);
  expect((await first.ended).code).not.toBe(0);
  await until(() => !isAlive(installer));
  rmSync(join(m.home, "hold"));
  expect((await m.launch(["exit", "0"]).ended).code).toBe(0);
});

test("an old lock is broken even if its pid is in use again", async () => {
  const m = machine({ "a/micromamba": MICROMAMBA });
  mkdirSync(m.cache, { recursive: true });
  writeFileSync(join(m.cache, "node.stamp.lock"), String(process.pid));
  utimesSync(join(m.cache, "node.stamp.lock"), 0, 0);
  expect((await m.launch(["exit", "0"]).ended).code).toBe(0);
});

test("a failed install, and a cache that cannot be written, name their causes", async () => {
  const m = machine({ "a/micromamba": MICROMAMBA, offline: "" });
  expect(await m.launch([]).ended).toMatchObject({ code: 1, stderr: expect.stringContaining("no route") });
  m.env.XDG_CACHE_HOME = join(m.home, "offline");
  expect(await m.launch([]).ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/set XDG_CACHE_HOME.*\n$/) });
});

test.each(["launcher", "group"])("a signal to the %s reaches the program once", async (target) => {
  const { child, lines } = machine({ "a/node": NODE }).launch(["count"]);
  await lines(1);
  const pid = target === "group" ? -child.pid! : child.pid!;
  for (const [index, signal] of ["SIGINT", "SIGINT", "SIGHUP"].entries()) {
    process.kill(pid, signal);
    await lines(index + 2);
  }
  // Passed on after any copy of the others would have been.
  child.kill("SIGTERM");
  expect((await lines(5)).slice(1)).toEqual(["SIGINT", "SIGINT", "SIGHUP", "SIGTERM"]);
});

test.skipIf(!hasProgram("python3"))("Ctrl-C at a terminal reaches the program once", async () => {
  const m = machine({ "a/node": NODE });
  m.env.PATH += `:${process.env.PATH}`;
  const terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
  const { child, lines } = m.start("python3", [
    "-c",
    terminal,
    process.execPath,
    "--no-deprecation",
    "bin.mjs",
    "count",
  ]);
  const program = Number((await lines(2))[1]);
  const launcher = Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${program}/status`, "utf8"))![1]);
  onTestFinished(() => void process.kill(launcher, "SIGKILL"));
  child.stdin!.write("\x03");
  await lines(3);
  process.kill(launcher, "SIGTERM");
  expect((await lines(4)).slice(2)).toEqual([expect.stringContaining("SIGINT"), "SIGTERM"]);
});

test.each(["SIGINT", "SIGTERM", "SIGKILL"] as const)("both die of a %s to the launcher", async (signal) => {
  const { child, lines, ended } = machine({ "a/node": NODE }).launch(["wait"]);
  const program = Number((await lines(1))[0]);
  child.kill(signal);
  expect((await ended).signal).toBe(signal);
  await until(() => !isAlive(program));
});

test("under npm, a signal to the group arrives once, and a SIGKILL of npm ends the program", async () => {
  const m = machine();
  Object.assign(m.env, process.env);
  const { child, lines } = m.start("npm", ["run", "--prefix", repoRoot, "x", "--", "node", "bin.mjs", "count"]);
  const program = Number((await lines(1))[0]);
  process.kill(-child.pid!, "SIGINT");
  await lines(2);
  child.kill("SIGTERM");
  expect((await lines(3)).slice(1)).toEqual(["SIGINT", "SIGTERM"]);
  child.kill("SIGKILL");
  await until(() => !isAlive(program));
});
