import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, isAlive, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { openTerminal } from "./support/tmux.ts";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

const call = (name: string, input: Record<string, unknown>) => ({ toolCalls: [{ name, arguments: input }] });
const openChat = (user: Awaited<ReturnType<typeof newUser>>, ...flags: string[]) =>
  openTerminal(user, ["chat", ...user.modelFlags, ...flags]);

describe.skipIf(!hasProgram("tmux"))("on a terminal", () => {
  test("a paste is one exact message; Markdown is drawn, also after a resize, and controls nothing", async () => {
    const words = Array.from({ length: 18 }, (_, n) => `word${n}`).join(" ");
    const tricks = "\u001b]2;stolen\u0007 \u001b[2J &#27;[8m [docs](http://example.com/x)";
    const usage = { inputTokens: 31_000, outputTokens: 1000 };
    const user = await newUser([
      { text: `Use **bold** and \`code\`.\n\n${words}\n\n${tricks}`, usage },
      `${"> ".repeat(5000)}deep`,
    ]);
    const ui = await openChat(user, "--price", "10,10");
    const pasted = "  all:\n\tcc -o é main.c\n\n/undo\n!rm x";
    ui.paste(pasted);
    await ui.sees(/!rm x\n─/);
    ui.keys("Enter");
    await ui.sees(/Use bold and code\..*completed.*openai\/scripted · context 25% of 128k · \$0\.3200/s);
    expect(user.model.requests.map(({ history }) => history.map(({ text }) => text))).toEqual([[pasted]]);
    expect(ui.screen("-e")).toContain("\u001b[1mbold");
    expect(ui.screen()).toContain("\\u001b]2;stolen\\u0007 \\u001b[2J &#27;[8m docs (http://example.com/x)");
    expect(ui.tmux("display-message", "-p", "#{pane_title}")).not.toContain("stolen");

    ui.tmux("resize-window", "-x", "40", "-y", "20");
    await ui.sees(/^word0 .* word5\nword6 .*\n.*\n/m);
    expect(ui.screen().match(/Use bold|^─{40}$/gm)).toHaveLength(3);
    ui.keys("Up", "Enter");
    await ui.sees(/deep\s+completed/);
    expect(user.lastSaid().at(-1)).toBe(pasted.trim());
    ui.keys("C-d");
    await ui.sees(/\$\d\.\d+\nGo on with: .*\n.*\n?exit status 0, restored\s*$/);
    ui.paste("plain");
    await ui.sees(/^plain$/m);
    expect(ui.tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
  });

  test("only --take-over takes the session, and the chat then says so and gives the terminal back", async () => {
    const user = await newUser(["Hello"]);
    const ui = await openChat(user, "--session", "s");
    for (const rival of [user.run("--session", "s"), user.cli(["undo", "s"]), user.cli(["sessions", "remove", "s"])])
      expect(await rival.done).toMatchObject({ status: 1, stderr: expect.stringContaining("give --take-over") });
    expect(await user.run("--session", "s", "--take-over").done).toMatchObject({ status: 0 });
    await ui.sees(/Go on with: .*Session "s" was taken over or removed by another process.*exit status 1, restored/s);
  });

  test("a steer is shown as queued; Ctrl-C stops the run, then quits; a resumed chat shows where it was", async () => {
    const wait = bash("echo WAIT$((1+1)); until [ -e go ]; do sleep 0.02; done");
    const user = await newUser([wait, "first answer", { hang: true }, { hang: true }, "after the kill"]);
    const ui = await openChat(user, "--session", "talk");
    ui.enter("start");
    await ui.sees(/WAIT2/);
    ui.enter("also this");
    await ui.sees(/> also this\nQueued: .*Ctrl-C stops them/);
    writeFileSync(join(user.project, "go"), "");
    await ui.sees(/first answer\n.*completed/s);
    expect(user.lastSaid().at(-1)).toBe("also this");

    ui.enter("again");
    await until(() => user.model.requests[2]);
    ui.keys("C-c");
    await ui.sees(/aborted.*Ctrl-C again quits/s);
    await until(() => user.model.requests[2]!.clientLeft);
    ui.keys("C-c");
    await ui.sees(/chat --session talk\nexit status 130, restored/);

    const second = await openTerminal(user, ["chat", "--continue"]);
    await second.sees(/> start\n● bash.*> also this.*WAIT2.*first answer.*> again.*Resumed here/s);
    second.keys("Up", "Enter");
    await until(() => user.model.requests[3]);
    process.kill(Number(readFileSync(join(user.root, "pid"), "utf8")), "SIGTERM");
    await second.sees(/exit status 130, restored/);

    const third = await openTerminal(user, ["chat", "--session", "talk"]);
    await third.sees(/Resumed here.*after the kill\ncompleted/s);
    const pid = Number(readFileSync(join(user.root, "pid"), "utf8"));
    third.tmux("respawn-pane", "-k", "cat");
    await until(() => !isAlive(pid));
  });

  test("approvals show the diff or the command, take a reason or always, and leave a draft alone", async () => {
    const begin = Promise.withResolvers<void>();
    const replies = [
      call("edit", { path: "a.txt", oldText: "two", newText: "2" }),
      call("write", { path: "a.txt", content: "one\nlost\n" }),
      call("read", { path: "a.txt" }),
      bash("touch first"),
      bash("touch second"),
      submit("all **done**"),
    ];
    const user = await newUser(() => begin.promise.then(() => replies.shift()!));
    writeFileSync(join(user.project, "a.txt"), "one\ntwo\nthree\n");
    const ui = await openChat(user, "--ask", "--trust-reads");
    ui.enter("start");
    ui.keys("sa");
    await ui.sees(/─\n sa/);
    begin.resolve();
    await ui.sees(/edit a.txt\n@@.*\n one\n-two\n\+2\n three\n.*first send or clear/);
    expect(ui.screen("-e")).toContain("\u001b[31m-two");
    ui.enter("y");
    await ui.sees(/> say\nQueued.*Run it\? y/s);
    expect(user.file("a.txt")).toContain("two");
    ui.enter("y");
    await ui.sees(/● edit a.txt\n.*  -two\n  \+2\n.*write a.txt\n.*-2\n-three\n\+lost\nRun it/s);
    ui.enter("keep the rest");
    await ui.sees(/bash\ntouch first\nRun it/);
    ui.enter("a");
    await ui.sees(/all done\n.*completed/s);
    expect([user.file("a.txt"), user.file("first"), user.file("second")]).toEqual(["one\n2\nthree\n", "", ""]);
    expect(user.lastSaid().join("\n")).toContain("keep the rest");
  });

  test("a call that an earlier host put off is asked about, and Esc takes the question away", async () => {
    const user = await newUser([bash("touch made")]);
    expect((await user.run("--ask-later", "--session", "later").done).status).toBe(3);
    const ui = await openTerminal(user, ["chat", "--session", "later"]);
    await ui.sees(/touch made\nRun it/);
    ui.keys("Escape");
    await ui.sees(/aborted(?!.*Run it)/s);
    expect(user.file("made")).toBeUndefined();
  });

  test("slash commands and !command", async () => {
    const user = await newUser(({ system, history }) => {
      if (system.includes("working notes")) return "THE SUMMARY";
      return history.at(-1)!.text.startsWith("make") ? bash("echo new > made.txt") : `reply ${history.length}`;
    });
    const ui = await openChat(user, "--session", "s");
    const tries = (line: string, pattern: RegExp) => (ui.enter(line), ui.sees(pattern));
    await tries("/nosuch thing", /no command \/nosuch/);
    ui.keys("/cmp");
    await ui.sees(/→ compact/);
    await tries("", /no command \/cmp/);
    ui.keys("/");
    await ui.sees(/→ help/);
    await tries("help", /\/compact +Summarise/);
    await tries("/compact", /nothing to summarise/);
    await tries("!echo seen$((1+1)); exit 4", /seen2\n.*4/);
    await tries(`!!echo "key:$OPENAI_API_KEY:"; ls ${user.home}/.local/state >/dev/null 2>&1 || echo un$0`, /^key::$/m);
    if (canIsolate) await ui.sees(/^un.*bash$/m);
    await tries("!echo be$((1+1)); sleep 60", /be2/);
    ui.keys("Escape");
    await ui.sees(/Stopped\./);
    expect(user.model.requests).toHaveLength(0);

    await tries("/usr/bin is a path", /reply 1\ncompleted/);
    expect(user.lastSaid()[0]).toMatch(/^\/usr\/bin is a path\n.*seen2/s);
    expect(user.lastSaid()[0]).not.toMatch(/key:|be2/);
    await tries("make it", /reply 5\n.*completed/s);
    await tries("/diff", /> \/diff\nmade.txt\n.*\+new/s);
    await tries("/cost", /Tokens: \d/);
    await tries("/fork other", /Forked as other/);
    expect(readFileSync(`${user.project}-other/made.txt`, "utf8")).toBe("new\n");
    writeFileSync(join(user.project, "made.txt"), "mine\n");
    await tries("/undo", /> \/undo\n.*someone else too: made.txt/s);
    writeFileSync(join(user.project, "made.txt"), "new\n");
    await tries("/undo", /Went to event.*-made.txt.*\/redo/s);
    expect(existsSync(join(user.project, "made.txt"))).toBe(false);

    await tries("/model nonsense", /> \/model nonsense\n.*openai/);
    await tries("/model openai/second", /is now openai\/second.*openai\/second · context/s);
    await tries("next", /> next\n+reply 3\ncompleted/);
    expect(JSON.parse(user.model.requests.at(-1)!.rawBody).model).toBe("second");
    await tries("/compact", /was summarised.*completed/s);
    expect(user.lastSaid().join()).toMatch(/THE SUMMARY/);
    expect(user.lastSaid().join()).toMatch(/I have had our conversation summarised/);
    expect(user.lastSaid().join()).not.toMatch(/reply 3/);
    await tries("/quit", /exit status 0, restored/);
  });

  test.skipIf(!hasProgram("python3")).each([[["chat", "--python"]], [["codeact"]]])(
    "%j keeps one Python shell from message to message",
    async (command) => {
      const user = await newUser([
        call("python", { code: "x = 6\ny = 7" }),
        "set",
        call("python", { code: "x * y" }),
        "ok",
      ]);
      const ui = await openTerminal(user, [...command, ...user.modelFlags]);
      ui.enter("one");
      await ui.sees(/│ y = 7.*set\ncompleted/s);
      ui.enter("two");
      await ui.sees(/42\n+ok\ncompleted/);
      ui.keys("C-d");
      await ui.sees(new RegExp(`fairlead ${command[0]} --session \\w+\nexit status 0`));
    },
  );

  test("Ctrl-Z stops a launcher too, and the chat goes on after fg", async () => {
    const user = await newUser(["an answer"]);
    const script = `set -m; sh -c '"$@"; true' sh "$@"; echo "shell is back"; read -r _; fg >/dev/null; echo ended; read -r _`;
    const ui = await openTerminal(user, ["chat", ...user.modelFlags], { script });
    ui.keys("half", "C-z");
    await ui.sees(/shell is back/);
    ui.keys("Enter");
    await ui.sees(/^(?!.*shell is back).* half/s);
    ui.enter(" typed");
    await ui.sees(/an answer\ncompleted/);
    expect(user.lastSaid()).toEqual(["half typed"]);
    ui.keys("C-d");
    await ui.sees(/^ended$/m);
  });

  test("a dumb terminal gets lines, and --ask shares the keyboard with the conversation", async () => {
    const user = await newUser([bash("touch made"), "finished"]);
    const script = 'TERM=dumb "$@"; echo "exit status $?"; read -r _';
    const ui = await openTerminal(user, ["chat", "--ask", ...user.modelFlags], { script, ready: /^>/m });
    ui.enter("start");
    await ui.sees(/touch made.*Run it\?/s);
    ui.enter("y");
    await ui.sees(/finished\n.*completed.*\n>/s);
    ui.keys("C-d");
    await ui.sees(/exit status 0/);
    expect([user.file("made"), user.lastSaid().includes("y")]).toEqual(["", false]);
  });
});

describe("on a pipe", () => {
  test("input is answered before the chat ends", async () => {
    const user = await newUser(["an answer"]);
    const { child, done } = user.cli(["chat", ...user.modelFlags]);
    child.stdin.end("a question\n");
    expect(await done).toMatchObject({ status: 0, stdout: expect.stringContaining("an answer") });
  });

  test.each(
    [
      ["x".repeat(9 * 2 ** 20), /^fairlead: A line on stdin is over the limit of 8 MiB.*\n$/],
      ["x\n".repeat(5000), /^fairlead: 1000 messages are already waiting.*\n$/],
    ].map(([input, error]) => ({ input, error })),
  )("too much input ends it with one line: $error", async ({ input, error }) => {
    const user = await newUser([{ hang: true }]);
    const { child, done } = user.cli(["chat", ...user.modelFlags]);
    child.stdin.write(input);
    const { status, stderr } = await done;
    expect(stderr).toMatch(error);
    expect(status).not.toBe(0);
  });
});

describe.skipIf(!hasProgram("tmux"))("going between sessions and messages", () => {
  const writesItsMessage = ({ history }) =>
    history.at(-1).role === "user"
      ? call("write", { path: history.at(-1).text, content: "x" })
      : `wrote ${history.length}`;

  test("/rewind goes back by message, and /new and /resume change the session", async () => {
    const user = await newUser(writesItsMessage);
    const ui = await openChat(user, "--session", "first");
    for (const [at, name] of ["one", "two", "three"].entries()) {
      ui.enter(name);
      await ui.sees(new RegExp(`wrote ${4 * at + 3}[^]*?completed`));
    }
    ui.enter("/rewind");
    await ui.sees(/^1 {2}one\n2 {2}two\n3 {2}three$/m);
    ui.enter("/rewind 4");
    await ui.sees(/from 1 to 3/);
    ui.enter("/rewind 2");
    await ui.sees(/\/redo[^]*─\n two *\n─/);
    expect(["one", "two", "three"].map(user.file)).toEqual(["x", undefined, undefined]);

    ui.keys("C-c");
    ui.enter("/new");
    await ui.sees(/Left first[^]*Session \w{12},/);
    ui.enter("fresh");
    await ui.sees(/fresh[^]*wrote 3[^]*completed/);
    ui.enter("/resume nothing");
    await ui.sees(/no other session named "nothing"/);
    ui.enter("/resume");
    await ui.sees(/^first .* one$/m);
    ui.enter("/resume first");
    await ui.sees(/Resumed here/);
    ui.enter("four");
    await ui.sees(/four[^]*wrote 7[^]*completed/);
    expect(user.lastSaid().filter((text) => /^(one|two|fresh|four)$/.test(text))).toEqual(["one", "four"]);
    ui.enter("/undo");
    await ui.sees(/-four[^]*\/redo/);
    expect([user.file("four"), user.file("fresh")]).toEqual([undefined, "x"]);
  });

  test.skipIf(!hasProgram("python3"))(
    "jobs and the Python shell outlive /undo and /model, and their writes stay the session's",
    async () => {
      const job = "while [ ! -e go ]; do sleep 0.05; done; echo late > late; exec sleep 600 > log";
      const replies = {
        start: [call("bash", { command: job, background: true }), call("python", { code: "x = 6" })],
        write: [call("write", { path: "made", content: "x" })],
        use: [call("python", { code: "open('cell', 'w').write(str(x * 7))" })],
      };
      const user = await newUser(({ history }) => {
        const at = history.findLastIndex(({ role }) => role === "user");
        const { text } = history[at];
        return replies[text][(history.length - at - 1) / 2] ?? `did ${text}`;
      });
      const ui = await openChat(user, "--python");
      const tries = (line: string, seen: RegExp) => (ui.enter(line), ui.sees(seen));
      await tries("start", /did start[^]*completed/);
      await tries("write", /did write[^]*completed/);
      writeFileSync(join(user.project, "made"), "mine");
      await tries("/undo", /someone else too: made/);
      await tries("/undo --force", /-made[^]*\/redo/);
      await tries("/model openai/second", /is now openai\/second/);
      writeFileSync(join(user.project, "go"), "");
      await until(() => user.file("log") !== undefined);
      await tries("use", /did use[^]*completed/);
      expect(user.model.requests.at(-1)!.rawBody).not.toContain("jobs are gone");
      expect(["made", "late", "cell"].map(user.file)).toEqual([undefined, "late\n", "42"]);

      await tries("/rewind 1", /open for writing: log/);
      await tries("/rewind 1 --force", /started anew[^]*\/redo/);
      expect(["late", "log", "cell", "go"].map(user.file)).toEqual([undefined, undefined, undefined, ""]);
    },
  );

  test("/apply brings a fork's work home, and takes that back", async () => {
    const user = await newUser(writesItsMessage);
    await user.run("--session", "s").done;
    await user.cli(["fork", "s", "f", "--cwd", "../fork"]).done;
    const ui = await openChat(user, "--session", "f", "--cwd", "../fork");
    ui.enter("idea");
    await ui.sees(/wrote 7[^]*completed/);
    ui.enter("/apply");
    await ui.sees(/\/apply --undo/);
    expect(user.file("idea")).toBe("x");
    ui.enter("/apply --undo");
    await until(() => user.file("idea") === undefined);
  });

  test("@FILE sends a file of the workspace, and nothing that a link leads to outside it", async () => {
    const user = await newUser(() => "read it");
    writeFileSync(join(user.project, "my notes.txt"), "the notes");
    writeFileSync(join(user.project, "a.txt"), "alpha");
    writeFileSync(join(user.home, "private"), "not for the model");
    symlinkSync("../private", join(user.project, "link"));
    const ui = await openChat(user);
    ui.enter('ask @someone at me@a.txt about @"my notes.txt" and @a.txt, please');
    await ui.sees(/please\n+read it/);
    expect(user.lastSaid()[0]?.match(/<file name=.*>|the notes|alpha/g)).toEqual([
      '<file name="my notes.txt">',
      "the notes",
      '<file name="a.txt">',
      "alpha",
    ]);
    ui.enter("and @link too");
    await ui.sees(/was not sent[^]*─\n and @link too/);
    expect(user.model.requests).toHaveLength(1);
  });

  test("a long table that streams in leaves the earlier scrollback alone", async () => {
    const rows = Array.from({ length: 90 }, (_, at) => `| row${at} | ${"x".repeat(at)} |`);
    const user = await newUser([
      { text: ["| a | b |", "|---|---|", ...rows].join("\n"), chunkChars: 200, chunkDelayMs: 40 },
    ]);
    const ui = await openTerminal(user, ["chat", ...user.modelFlags], { script: 'echo from before; exec "$@"' });
    ui.enter("table");
    await ui.sees(/│ row89 [^]*completed/);
    expect(ui.screen()).toContain("from before");
  });
});
