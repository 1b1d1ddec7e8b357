// Other programs' own terminal UIs, in tmux. The programs are the real, pinned ones, and the model is scripted.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Script } from "@fairlead/llm-sse-bridge/testing";
import { describe, expect, test, vi } from "vitest";
import { newAgentUser } from "./support/agent-user.ts";
import { AGENTS, type AgentKind, planner } from "./support/agents.ts";
import { descendants, haveEnded } from "./support/rig.ts";
import { openTerminal } from "./support/tmux.ts";

/** These UIs take long to start on a busy machine, and a probe that starts a process must leave them some of it. */
const PATIENCE_MS = 150_000;
const until = <T>(probe: () => T | Promise<T>) => vi.waitUntil(probe, { timeout: PATIENCE_MS, interval: 200 });
vi.setConfig({ testTimeout: 3 * PATIENCE_MS });

const READY: Record<string, RegExp> = {
  claude: /bypass permissions on/,
  codex: /GPT-[\w.-]+ \w+ ·/,
  opencode: /Build( auto)? · Claude/,
};

async function say(terminal: Awaited<ReturnType<typeof openTerminal>>, text: string) {
  const count = () => terminal.screen().split(text.replace("!", "")).length;
  const before = count();
  terminal.paste(text);
  await until(() => count() > before);
  terminal.keys("Enter");
}

async function setUp(kind: AgentKind, script?: Script) {
  const user = await newAgentUser(
    kind,
    script ??
      planner(
        kind,
        (name) => `echo ${name} >> ran${name.startsWith("slow") ? "; sleep 300" : name === "long" ? "; sleep 1" : ""}`,
      ),
  );
  // Only Fairlead may ask, or a question would wait unseen by the session.
  if (kind.agent === "opencode")
    writeFileSync(join(user.project, "opencode.json"), '{ "permission": { "bash": "ask" } }');
  const log = async () => (await user.do("log", "s", "--json")).events;
  const results = async () => (await log()).filter(({ type }) => type === "result").map(({ reason }) => reason);
  async function open(...flags: string[]) {
    const terminal = await openTerminal(user, ["chat", "--session", "s", ...flags], {
      ready: READY[kind.agent],
      until,
    });
    async function leave() {
      // Not by Ctrl-C, which interrupts a turn that is still ending, and which Claude wants twice within a moment.
      await until(
        async () => (await log()).findLast(({ type }) => /^(user_message|result)$/.test(type))?.type === "result",
      );
      await say(terminal, "/exit");
      await terminal.sees(/Go on with: fairlead chat --session s\s+exit status 0, restored/);
    }
    return {
      ...terminal,
      say: (text: string) => say(terminal, text),
      leave,
      pid: () => Number(readFileSync(join(user.root, "pid"), "utf8")),
    };
  }
  return { ...user, log, results, open };
}

describe.each([AGENTS.claude, AGENTS.codex, AGENTS.opencode])("$agent", (kind) => {
  test("each message is a run, and an undo takes the program's own conversation back", async () => {
    const user = await setUp(kind);
    const terminal = await user.open(...user.flags);
    await terminal.say("PLAN a,b");
    await terminal.sees(/finished a,b/);
    await terminal.say("PLAN c");
    await until(async () => (await user.results()).length === 2);
    terminal.tmux("resize-window", "-x", "70", "-y", "50");
    await terminal.sees(/^ *╹?[─▀]{55,70}$/m);
    await terminal.leave();
    const events = (await user.log()).filter(({ type }) => /^(user_message|result)$/.test(type));
    expect(events.map(({ text, answer }) => text ?? answer)).toEqual([
      "PLAN a,b",
      "finished a,b",
      "PLAN c",
      "finished c",
    ]);

    await user.do("undo", "s");
    const again = await user.open();
    await again.sees(/finished a,b/);
    expect([again.screen().includes("finished c"), user.ran()]).toEqual([false, ["a", "b"]]);
    await again.say("PLAN b,d");
    await again.sees(/finished b,d/);
    expect([user.ran(), user.refusals()]).toEqual([["a", "b", "d"], []]);
  });

  test("a kill leaves the terminal usable, and the chat then goes on by itself", async () => {
    const user = await setUp(kind);
    const terminal = await user.open(...user.flags);
    await terminal.say("PLAN a,slow,b");
    await until(() => user.ran().includes("slow"));
    const processes = descendants(terminal.pid());
    process.kill(terminal.pid(), "SIGKILL");
    await until(() => haveEnded(processes));
    expect(terminal.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")).toBe("0 0 1\n");
    // Only a terminal in its usual mode echoes a line, and then passes it on.
    terminal.enter("typed");
    await terminal.sees(/^ *typed\ntyped$/m);
    await (await user.open()).sees(/finished a,slow,b/);
    expect(user.ran()).toEqual(["a", "slow", "b"]);
  });

  test("--ask takes the terminal for its question, and gives it back", async () => {
    const user = await setUp(kind);
    const terminal = await user.open(...user.flags, "--ask");
    await terminal.say("PLAN a,b");
    await terminal.sees(/echo a >> ran[^]*Run it\?/);
    terminal.enter("y");
    await terminal.sees(/^ {0,4}"\w+": "echo b >> ran[^]*Run it\?/m);
    terminal.enter("n");
    await terminal.sees(/finished a,b/);
    await until(() => /PLAN a,b/.test(terminal.tmux("capture-pane", "-p")));
    await until(() => READY[kind.agent]!.test(terminal.tmux("capture-pane", "-p")));
    expect([user.ran(), terminal.tmux("capture-pane", "-p").includes("Run it?")]).toEqual([["a"], false]);
    await terminal.leave();
  });

  test("one Ctrl-Z gives the shell back, and fg the chat", async () => {
    const user = await setUp(kind);
    const script = `PS1='shell> ' exec bash --norc -i -s -- "$@"`;
    const terminal = await openTerminal(user, ["chat", ...user.flags], { script, ready: /shell>/, until });
    terminal.enter('"$@"');
    await terminal.sees(READY[kind.agent]!);
    await say(terminal, "PLAN a");
    await terminal.sees(/finished a/);
    terminal.keys("C-z");
    await terminal.sees(/Stopped[^]*shell>/);
    expect(terminal.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")).toBe("0 0 1\n");
    terminal.enter("clear; echo $((6 * 7)); read; fg");
    await terminal.sees(/^42$/m);
    terminal.keys("Enter");
    await until(() => READY[kind.agent]!.test(terminal.tmux("capture-pane", "-p")));
    await say(terminal, "PLAN b");
    await terminal.sees(/finished b/);
  });

  test("Escape in the middle of a command ends the run, and not the chat", async () => {
    const user = await setUp(kind);
    const terminal = await user.open(...user.flags);
    await terminal.say("PLAN slow");
    await until(() => user.ran().includes("slow"));
    terminal.keys("Escape");
    // opencode wants it twice within a few seconds.
    if (kind.agent === "opencode") await until(() => (terminal.keys("Escape"), /interrupted/.test(terminal.screen())));
    await terminal.sees(/interrupted/i);
    terminal.keys("C-u");
    await until(async () => (await user.results()).length);
    // The old interrupt must not end this command's run too.
    await terminal.say("PLAN long");
    await terminal.sees(/finished long/);
    await until(async () => (await user.results()).includes("completed"));
    expect([await user.results(), user.ran()]).toEqual([
      ["aborted", "completed"],
      ["slow", "long"],
    ]);
  });
});

describe.each([AGENTS.claude, AGENTS.codex])("$agent", (kind) => {
  test("a message typed during a command leaves that command its result", async () => {
    const user = await setUp(
      kind,
      planner(kind, (name) => `echo ${name} >> ran; until [ -e go ]; do sleep 0.1; done`),
    );
    const terminal = await user.open(...user.flags);
    await terminal.say("PLAN a");
    await until(() => user.ran().includes("a"));
    await terminal.say("PLAN b");
    if (kind.agent === "claude") await until(async () => (await user.log()).some(({ text }) => text === "PLAN b"));
    writeFileSync(join(user.project, "go"), "");
    await until(async () => (await user.log()).some(({ answer }) => answer === "finished b"));
    const log = await user.log();
    expect(log.filter(({ type }) => type === "user_message").map(({ text }) => text)).toEqual(["PLAN a", "PLAN b"]);
    expect([log.filter(({ outcome }) => outcome), await user.results()]).toEqual([
      [],
      expect.not.arrayContaining(["aborted"]),
    ]);
  });

  test("a provider's refusal is one failed run, and what the user runs from the UI is not undone", async () => {
    const plan = planner(kind);
    const user = await setUp(kind, (request) =>
      request.rawBody.includes("PLAN a") ? plan(request) : { error: { status: 400, message: "Not today" } },
    );
    const terminal = await user.open(...user.flags);
    await terminal.say("hello");
    await terminal.sees(/Not today/);
    await until(async () => (await user.results()).length);
    if (kind.agent === "codex") {
      await terminal.say("!echo hi > mine");
      await until(() => user.file("mine"));
    }
    await terminal.say("PLAN a");
    await until(async () => (await user.results()).includes("completed"));
    await user.do("undo", "s", "--take-over");
    await terminal.sees(/was stopped. Go on with[^]*exit status 1, restored/);
    expect([await user.results(), user.ran(), user.file("mine")]).toEqual([
      ["error", "completed"],
      [],
      kind.agent === "codex" ? "hi\n" : undefined,
    ]);
  });
});

test("Claude's own settings are open to its user, and closed to its calls", async () => {
  const kind = AGENTS.claude;
  const write = (text: string) => `echo '{"${text}":1}' > .claude/settings.local.json`;
  const user = await setUp(
    kind,
    planner(kind, (name) => `${write("agents")}; echo ${name} >> ran`),
  );
  mkdirSync(join(user.project, ".claude"));
  writeFileSync(join(user.project, ".claude/settings.json"), '{ "sandbox": { "enabled": true } }');
  const terminal = await user.open(...user.flags);
  await terminal.say("PLAN a");
  await until(async () => (await user.results()).length === 1);
  expect([user.ran(), user.file(".claude/settings.local.json")]).toEqual([["a"], undefined]);
  await terminal.say(`!${write("users")}`);
  await until(() => user.file(".claude/settings.local.json")?.includes("users"));
});
