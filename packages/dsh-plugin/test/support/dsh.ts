// The real dsh, with the plugin added as the README says, against a scripted model on loopback.
import { execFile, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasProgram, repoRoot, tempDir, until } from "@fairlead/testkit";
import { processesUsing } from "@fairlead/testkit/processes";
import { onTestFinished } from "vitest";

const DSH = join(repoRoot, ".toolchain/dsh/node_modules/@deepseek-ai/dsh/lib/bin.js");
/** The variable names a copy that was installed from tarballs. */
const PLUGIN = process.env.FAIRLEAD_TEST_DSH_PLUGIN ?? join(import.meta.dirname, "../..");
const OFFLINE = ["session-telemetry-otel", "session-title-llm", "web-search-deepseek", "tool-web"];
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

export const canRun = existsSync(DSH) && hasProgram("bwrap");
export const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
export const cell = (code: string) => call("python", { code });
export const settings = (config: object) => ({ id: "fairlead-python", config });
/** A PNG, and Python that displays it. */
export const figure = {
  data: PIXEL,
  code: `import base64\nclass F:\n  def _repr_png_(self): return base64.b64decode("${PIXEL}")\ndisplay(F())`,
};

interface Setting {
  /** Rows of the user's `cordis.patch.yml`. */
  rows?: object[];
  env?: Record<string, string>;
}

async function install(script: Script, { rows = [], env: more }: Setting) {
  const root = tempDir();
  const [home, project, tmp] = ["home", "project", "tmp"].map((name) => join(root, name)) as [string, string, string];
  for (const folder of [home, project, tmp]) mkdirSync(folder);
  writeFileSync(join(project, "notes.txt"), "hello\n");
  const model = await startScriptedModel({ script, apiKey: "dummy-key" });
  onTestFinished(() => model.close());
  const env = {
    PATH: `${join(repoRoot, ".toolchain/pnpm/node_modules/.bin")}:${process.env.PATH}`,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    HOME: home,
    TMPDIR: tmp,
    DSH_HOME: join(home, "dsh"),
    DSH_TELEMETRY_DISABLED: "1",
    DEEPSEEK_BASE_URL: model.baseUrl,
    DEEPSEEK_API_KEY: "dummy-key",
    ...more,
  };
  const dsh = (...args: string[]) => promisify(execFile)(process.execPath, [DSH, ...args], { cwd: project, env });
  await dsh("plugin", "--profile", "headless", "add", `link:${PLUGIN}`);
  const patch = [...OFFLINE.map((id) => ({ id, disabled: true })), ...rows];
  writeFileSync(join(home, "dsh/cordis.patch.yml"), JSON.stringify(patch));

  const results = () => model.requests.at(-1)!.history.flatMap(({ role, text }) => (role === "tool" ? text : []));
  const offered = () =>
    (model.requests.at(-1)!.body.tools as { function: { name: string; description: string } }[]).map(
      (tool) => tool.function,
    );
  const shellProcesses = () => processesUsing(root).filter(({ command }) => command.includes("start.py"));
  const shellFiles = () => readdirSync(tmp).filter((name) => name.startsWith("fairlead"));
  const shells = () => [...shellProcesses(), ...shellFiles()];
  const leftovers = () => [...processesUsing(root), ...shellFiles()];
  return { dsh, env, home, project, model, results, offered, shells, leftovers };
}

/** Starts `dsh --profile headless "the task"`. */
export async function startTask(script: Script, setting: Setting = {}) {
  const installed = await install(script, setting);
  const done = installed.dsh("--profile", "headless", "the task");
  onTestFinished(() => void done.child.kill("SIGKILL"));
  return { ...installed, done };
}

/** Starts a dsh that stays open. `user` does one of the actions in front-end.mjs. */
export async function startChat({ rows = [], env }: Setting = {}) {
  const replies: ReturnType<typeof call>[] = [];
  const frontEnd = [
    ...["headless-runner", "headless-startup"].map((id) => ({ id, disabled: true })),
    { insert: [{ id: "front-end", name: join(import.meta.dirname, "front-end.mjs") }] },
  ];
  const installed = await install(() => replies.shift() ?? "finished", { rows: [...frontEnd, ...rows], env });
  const child = fork(DSH, ["--profile", "headless"], {
    cwd: installed.project,
    env: installed.env,
    execArgv: ["--no-warnings"],
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await until(() => installed.leftovers().length === 0);
  });
  const answerTo = (id: string) =>
    new Promise<unknown>((resolve, reject) => {
      const listen = (answer: { id: string; value?: unknown; error?: string }) => {
        if (answer.id !== id) return;
        child.off("message", listen);
        if (answer.error) reject(new Error(answer.error));
        else resolve(answer.value);
      };
      child.on("message", listen);
      void exited.then(() => reject(new Error("dsh has exited")));
    });
  await answerTo("ready");

  function user(action: string, argument?: unknown) {
    const id = randomUUID();
    child.send({ id, action, argument });
    return answerTo(id);
  }
  /** Sends a message that the model answers with this call. Gives the call's result, as the model last saw it. */
  async function turn(reply: ReturnType<typeof call>) {
    replies.push(reply);
    await user("say", "go on");
    return installed.results().at(-1)!;
  }
  return { ...installed, user, turn, exited };
}
