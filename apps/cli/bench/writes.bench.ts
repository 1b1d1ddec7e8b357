// What it costs to know who wrote. Each command is a `bash` call of a session in a sandbox, against an instant scripted model.
// - "Traced" has snapshots, so each write is heard and recorded, and what it destroys is kept. "Untraced" has neither.
//   The figure is the command's own time, by its own clock.
// - The test suite is frame-codec's, in this checkout. The install is of Express with its development dependencies, with a
//   lock file and an empty cache.
// FAIRLEAD_BENCH_ONLY is a pattern that picks rows.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openHarness } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { spawnChild } from "@fairlead/sandbox";

interface Work {
  work: string;
  command: string;
  atMost: number;
  /** Run by the user before each round. */
  prepare?: string;
}

const root = resolve(import.meta.dirname, "../../..");
const only = new RegExp(process.env.FAIRLEAD_BENCH_ONLY ?? "");
const sh = (cwd: string, script: string): string => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" });
const model = await startScriptedModel({
  keepRequests: false,
  script: ({ history }) => {
    const { role, text } = history.at(-1) ?? {};
    const call =
      role === "user"
        ? { name: "bash", arguments: { command: text } }
        : { name: "submit", arguments: { answer: text } };
    return { toolCalls: [call] };
  },
});

function tree(files: number): string {
  const workspace = scratchDir();
  for (let n = 0; n < files; n++) {
    const folder = join(workspace, `src/p${Math.floor(n / 2000)}/d${Math.floor(n / 100)}`);
    if (n % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${n}.ts`), `export const value${n} = ${n};\n`.repeat(20));
  }
  sh(workspace, "git init -q; echo node_modules > .gitignore; sync");
  return workspace;
}

async function compare(workspace: string, rounds: number, works: Work[], readable: string[] = []): Promise<void> {
  const settings = { model: "openai/m", baseUrl: model.baseUrl, workspace, readable, network: true };
  const open = (snapshots: boolean): ReturnType<typeof openHarness> =>
    openHarness({
      ...settings,
      state: scratchDir(),
      runner: liveRunnerCommand(),
      isolation: "required",
      conversationScope: "turn",
      snapshots,
      // Guarding git would trace the other side too.
      allowGitHooks: !snapshots,
    });
  const traced = await open(true);
  const untraced = await open(false);
  for (const { work, command, atMost, prepare = "" } of works.filter(({ work }) => only.test(work))) {
    const timed = (harness: typeof traced) => async (): Promise<number> => {
      sh(workspace, `${prepare}\nsync`);
      const { answer, files } = await harness.session.prompt(
        `t=$(date +%s%N); { ${command}; } >/dev/null && echo "took $(($(date +%s%N) - t))"`,
      );
      assert(files?.isCovered !== false && files?.changes.every(({ isUncertain }) => !isUncertain) !== false);
      return Number(/took (\d+)/.exec(answer)?.[1] ?? assert.fail(answer)) / 1e6;
    };
    const own = await race({ traced: timed(traced), untraced: timed(untraced) }, { rounds, warmups: 1 });
    report({ work, value: own.traced / own.untraced, atMost, detail: own });
  }
  await Promise.all([traced.close(), untraced.close()]);
}

const source = tree(20_000);
await compare(source, 15, [{ work: "Reading 20,000 files", command: "grep -rc value src", atMost: 1.05 }]);
await compare(root, 7, [
  { work: "A test suite", command: "node_modules/.bin/vitest run packages/frame-codec 2>&1", atMost: 1.05 },
]);

sh(source, "tar -cf files.tar src");
const unpack = `tar -xf ${source}/files.tar`;
const unpacking = { work: "Unpacking 20,000 files", prepare: "rm -rf new; mkdir new", command: `${unpack} -C new` };
await compare(tree(100), 7, [{ ...unpacking, atMost: 1.5 }], [source]);

if (only.test("npm install")) {
  const mirror = spawnChild(process.execPath, [join(import.meta.dirname, "registry-mirror.ts")], {
    env: process.env,
  });
  const registry = `http://127.0.0.1:${Number(String(await once(mirror.stdout, "data")))}`;
  const install = `npm install --registry ${registry} --replace-registry-host always --ignore-scripts --no-audit --no-fund`;
  const project = scratchDir();
  sh(project, `npm pack --silent express@5.1.0; tar -xf *.tgz --strip-components 1; rm *.tgz .npmrc -f`);
  sh(project, `git init -q; echo node_modules > .gitignore; ${install} --silent --cache ${scratchDir()}`);
  await compare(project, 7, [
    { work: "npm install", prepare: "rm -rf node_modules", command: `${install} --cache "$(mktemp -d)"`, atMost: 1.25 },
  ]);
  await mirror.stop();
}

await model.close();
