import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { safeText } from "@fairlead/cli-kit";
import type { SessionEvent } from "@fairlead/live-session/host";
import { probeIsolation, spawnChild } from "@fairlead/sandbox";
import { EventPrinter } from "@fairlead/terminal";
import { coding } from "../recipes.ts";
import { openSessionHistory } from "../session/history.ts";
import { runTask } from "../session/run-task.ts";
import { openState } from "../session/state.ts";
import { demoScript, TASK, TEST_COMMAND } from "./script.ts";
import { setStage } from "./stage.ts";

const [OLD_WORDS, YOUR_WORDS] = ["in metres.", "in metres above chart datum."];

/** An ordinary `run`, in a scratch copy of a project, against a scripted model. Gives the exit status. */
export async function runDemo({ json }: { json?: boolean }): Promise<number> {
  const stream = json ? process.stderr : process.stdout;
  const narrator = new EventPrinter({ stream });
  const say = (text: string): void => narrator.line(text, "bold");
  await using stage = await setStage(demoScript);
  const { model } = stage;
  const project = stage.flags.workspace;

  say("The model in this demo is a scripted stand-in, served over HTTP on loopback. It needs no key and no network.");
  say("All else is real: the pi agent in its runner process, the bridge, the journal and the tools.");
  if (!(await probeIsolation()).available)
    say(
      "This machine cannot isolate commands, so a real run would be refused. The demo runs only its own, and goes on.",
    );
  if (await testsPass(project))
    throw new Error("The demo's test was expected to fail before the repair, and it passes");
  say(`Before: the project's test fails.\n`);

  let runnerPid: number | undefined;
  let turns = 0;
  const source = join(project, "median.js");
  const onEvent = (event: SessionEvent): void => {
    if (event.type === "runner_started") runnerPid = event.pid;
    if (event.type === "result") turns = event.turns;
    if (event.type === "tool_output") saveYourEdit(source, say);
    if (event.type !== "tool_call" || event.name !== "edit" || runnerPid === undefined) return;
    say(`Killing the runner (pid ${runnerPid}) with SIGKILL, in the middle of that edit.`);
    process.kill(runnerPid, "SIGKILL");
  };
  const flags = { ...stage.flags, session: "demo", json };
  const status = await runTask(TASK, flags, coding, {
    onEvent,
    progress: stream,
  });
  if (status !== 0) return status;

  if (!(await testsPass(project))) throw new Error("The demo's test still fails after the repair");
  say(
    `\nAfter: the project's test passes. Its ${turns} turns took ${model.requests.length} model calls, in spite of the kill.`,
  );
  await showUndo(flags.state, project, narrator);
  const command = process.env.npm_lifecycle_event === "start" ? "npm start --" : "fairlead";
  say(`With a real model: ${command} run "TASK" --model openai-responses/ID`);
  return 0;
}

/** Acts once, in the first command after the repair. */
function saveYourEdit(source: string, say: (text: string) => void): void {
  const text = readFileSync(source, "utf8");
  if (text.includes(".sort()") || !text.includes(OLD_WORDS)) return;
  writeFileSync(source, text.replace(OLD_WORDS, YOUR_WORDS));
  say("While that command runs, you reword a comment in the same file, and save it.");
}

async function showUndo(stateFolder: string, project: string, narrator: EventPrinter): Promise<void> {
  await using state = await openState(stateFolder);
  await using history = await openSessionHistory(state, "demo");
  narrator.line("\nThe files are part of the session. fairlead diff demo:", "bold");
  narrator.line(safeText((await Array.fromAsync(history.patch())).join("")));
  // Where writes cannot be traced, your edit is uncertain, and this leaves it.
  await history.undo({ partial: true });
  if (!readFileSync(join(project, "median.js"), "utf8").includes(YOUR_WORDS))
    throw new Error("The undo lost your edit");
  if (await testsPass(project)) throw new Error("The demo's test still passes after the undo");
  narrator.line(
    "After fairlead undo demo, the repair and the conversation are gone, and the test fails again. Your comment is still there.\n",
    "bold",
  );
}

async function testsPass(cwd: string): Promise<boolean> {
  const { code } = await spawnChild("/bin/sh", ["-c", TEST_COMMAND], { cwd, stdio: ["ignore", "ignore", "ignore"] })
    .exited;
  return code === 0;
}
