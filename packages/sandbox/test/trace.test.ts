import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { captureWarnings, hasProgram, tempDir, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { probeTracing, spawnChild } from "../src/index.ts";
import { buildFilter, findCall } from "../src/trace/system-calls.ts";
import { modes, open, put } from "./helpers.ts";

const canTrace = (await probeTracing()).available;
const hasPython = hasProgram("python3");
const ENTRY = join(import.meta.dirname, "../dist/index.js");

describe.each(modes)("with isolation $isolation", ({ isolation, skip }) => {
  const it = test.skipIf(skip || !canTrace);
  async function traced(prepare = "") {
    const sandbox = await open({ isolation });
    const { workspace } = sandbox;
    execFileSync("sh", ["-ec", prepare], { cwd: workspace });
    const heard: string[] = [];
    const start = (script: string, listen = (_write) => undefined) =>
      sandbox.spawn("sh", ["-c", script], {
        onWrite(write) {
          if (!write.path.startsWith(workspace)) return undefined;
          const paths = [write.from ?? [], write.path].flat().map((path) => relative(workspace, path));
          heard.push(`${write.action} ${paths.join(" ")}`);
          return listen(write);
        },
      });
    return { workspace, heard, start };
  }

  it.each([{}, { "odd.name": "é" }])("a traced child starts and ends as any other does, with %j", async (env) => {
    const sandbox = await open({ isolation, allowGitHooks: true });
    const script = `pwd; grep '^Sig[BI]' /proc/self/status; ls /proc/self/fd; grep ^flags /proc/self/fdinfo/[012]
      printf %s "$2" | wc -c; env | grep ^odd; echo more >&4; eval "$1"`;
    const program = put(join(sandbox.workspace, "sub/no-shebang"), script, 0o755);
    const run = async (end: string, onWrite?: () => void) => {
      const stdio = ["ignore", "pipe", "pipe", "ignore", "pipe"] as const;
      const child = sandbox.spawn(program, [end, "é".repeat(60_000)], { cwd: "sub", env, stdio, onWrite });
      return await Promise.all([text(child.stdout), text(child.pipe(4)), child.exited]);
    };
    for (const end of ["exit 200", "kill -ABRT $$", "kill -PIPE $$"]) {
      const plain = await run(end);
      expect(plain).toEqual([expect.stringContaining("120000"), "more\n", expect.anything()]);
      expect(await run(end, () => {})).toEqual(plain);
    }
    await expect(run("exit\0", () => {})).rejects.toThrow(/Could not start|NUL/);
  });

  it("a write has the mark that the program had when it started the writer, though that is a daemon by now", async () => {
    const marks: Record<string, number | undefined> = {};
    const { workspace, start } = await traced();
    const daemon = "(setsid sh -c 'until [ -e second ]; do sleep 0.01; done; : > late' &)";
    const script = `: > unmarked; read x; ${daemon}; touch first; read x; touch second; read x`;
    const child = start(script, ({ path, origin }) => void (marks[relative(workspace, path)] = origin?.mark));
    for (const [mark, name] of ["unmarked", "first", "late"].entries()) {
      await until(() => name in marks);
      child.mark(mark + 1);
      child.stdin.write("\n");
    }
    await child.exited;
    expect(marks).toEqual({ unmarked: undefined, first: 1, second: 2, late: 1 });
  });

  it.each([
    ["cat d/f; ls -lR; test -w d/f; mkdir -p d", []],
    ["echo >> d/f; : > new", ["change d/f", "change new"]],
    ["mv d e; rm e/f; rmdir e; mkdir g", ["replace d e", "replace e/f", "replace e", "replace g"]],
    ["ln d/f hard; ln -s d/f soft; chmod +x soft", ["replace hard", "replace soft", "touch d/f"]],
    ["echo > to-d/../to-f; rm to-f to-d/f", ["change d/f", "replace to-f", "replace d/f"]],
    ['cd d; echo > "$PWD//./f"; echo > /proc/self/cwd/g', ["change d/f", "change d/g"]],
    ["echo > d/1; mv d e; ln -s e d; echo > d/2", ["change d/1", "replace d e", "replace d", "change e/2"]],
    ["echo > dangling", ["change d/new"]],
    ["(setsid sh -c 'echo > late') & wait", ["change late"]],
  ])("%s is heard as %j", async (script, expected) => {
    const { heard, start } = await traced(
      "mkdir d; echo 1 > d/f; ln -s d to-d; ln -s $PWD/d/f to-f; ln -s d/new dangling",
    );
    expect((await start(script).exited).code).toBe(0);
    expect([...new Set(heard)]).toEqual(expected);
  });

  it("a write waits for the listener, and its end is told once its file is closed", async () => {
    const { workspace, start } = await traced("echo old > f");
    const seen: string[] = [];
    const look = (when: string) => void seen.push(`${when}: ${readFileSync(join(workspace, "f"), "utf8")}`);
    const child = start("{ echo 1; sleep 0.3; echo 2; } > f; read -r _", async () => {
      await sleep(50);
      look("before");
      return ({ type }) => look(type);
    });
    await until(() => seen.length > 1);
    expect(seen).toEqual(["before: old\n", "done: 1\n2\n"]);
    await child.stop();
  });

  it("a file that someone else has open for writing is told to be shared", async () => {
    const { workspace, start } = await traced();
    const [fd, news] = [openSync(join(workspace, "f"), "w"), [] as string[]];
    await start(
      "echo >> f",
      () =>
        ({ type }) =>
          news.push(type),
    ).exited;
    closeSync(fd);
    expect([...new Set(news)]).toEqual(["shared", "done"]);
  });

  it("each child's writes go to its own listener, and one that throws stops nothing", async () => {
    const [one, two, warnings] = [await traced(), await traced(), captureWarnings()];
    const fail = () => JSON.parse("{");
    await Promise.all([one.start("for n in $(seq 200); do : > a; done").exited, two.start(": > b", fail).exited]);
    expect([one.heard.length, two.heard, existsSync(join(two.workspace, "b"))]).toEqual([200, ["change b"], true]);
    expect(warnings).toEqual([expect.stringContaining("onWrite failed")]);
  });

  test.skipIf(skip || !canTrace || !hasPython)(
    "a write through a mapping ends with it, and io_uring is refused",
    async () => {
      const { workspace, start } = await traced("printf old > f");
      const program = `import ctypes, mmap, time
libc = ctypes.CDLL(None, use_errno=True)
print(libc.syscall(425, 1, ctypes.create_string_buffer(120)), ctypes.get_errno())
with open("f", "r+b") as file: view = mmap.mmap(file.fileno(), 0)
time.sleep(0.3); view[:] = b"new"`;
      let atEnd: string | undefined;
      const child = start(`python3 -c '${program}'`, () => () => (atEnd = readFileSync(join(workspace, "f"), "utf8")));
      expect(await text(child.stdout)).toBe("-1 38\n");
      await child.exited;
      expect(atEnd).toBe("new");
    },
  );
});

const hostScript = (body: string) => [
  "--input-type=module",
  "-e",
  `import { probeTracing, spawnChild } from ${JSON.stringify(ENTRY)}; const found = await probeTracing(); ${body}`,
];

test.skipIf(!canTrace)("a host that is itself traced says that the listener is taken", async () => {
  const inner = spawnChild(process.execPath, hostScript("console.log(found.reason)"), { onWrite() {} });
  expect(await text(inner.stdout)).toContain("another program already listens");
});

test.skipIf(!canTrace)("a daemon that outlives a killed host can still write", async () => {
  const folder = tempDir();
  put(join(folder, "daemon"), "echo > ready; until [ -e go ]; do sleep 0.02; done; echo late > out");
  const start = `spawnChild("sh", ["-c", "setsid sh daemon & sleep 60"], { cwd: ${JSON.stringify(folder)}, onWrite() {} })`;
  const host = spawn(process.execPath, hostScript(start));
  await until(() => existsSync(join(folder, "ready")));
  host.kill("SIGKILL");
  await once(host, "exit");
  put(join(folder, "go"), "");
  await until(() => existsSync(join(folder, "out")) && readFileSync(join(folder, "out"), "utf8") === "late\n");
});

/** Runs the filter as Linux would, so that it is tested for processors that this machine is not. */
function verdict(architecture: number, number: number, args: number[]): number {
  const [program, data] = [Buffer.from(buildFilter()), Buffer.alloc(64)];
  data.writeUInt32LE(number, 0);
  data.writeUInt32LE(architecture, 4);
  args.forEach((value, index) => data.writeBigUInt64LE(BigInt(value), 16 + 8 * index));
  for (let at = 0, held = 0; ; at += 8) {
    const [code, value] = [program.readUInt16LE(at), program.readUInt32LE(at + 4)];
    if (code === 0x06) return value;
    if (code === 0x20) held = data.readUInt32LE(value);
    else if (code === 0x54) held = (held & value) >>> 0;
    else at += 8 * program[at + ((code === 0x15 ? held === value : held & value) ? 2 : 3)]!;
  }
}

test.each([
  ["x64", 0xc000003e, 257],
  ["i386", 0x40000003, 295],
  ["arm64", 0xc00000b7, 56],
  ["arm", 0x40000028, 322],
])("on %s, the filter stops the calls that are decoded, and no opening to read", (_name, architecture, openat) => {
  const [ALLOW, NOTIFY] = [0x7fff0000, 0x7fc00000];
  for (let number = 0; number < 500; number++)
    if (number !== 425)
      expect(verdict(architecture, number, [1, 1, 1]), `${number}`).toBe(
        findCall(architecture, number) ? NOTIFY : ALLOW,
      );
  const opening = (flags: number) => verdict(architecture, openat, [0, 1, flags]);
  expect([0, 0o2000000, 1, 2, 0o100, 0o1000].map(opening)).toEqual([ALLOW, ALLOW, NOTIFY, NOTIFY, NOTIFY, NOTIFY]);
});
