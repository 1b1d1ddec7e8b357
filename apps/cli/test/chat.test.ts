import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "./support/processes.ts";
import { bash, newUser } from "./support/user.ts";

async function openChat(
  user: Awaited<ReturnType<typeof newUser>>,
  flags: string[],
  script = '"$@"; echo "exit status $?"; read -r _',
) {
  const socket = join(user.root, "tmux");
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...args], {
      cwd: user.project,
      env: { ...user.env, PATH: process.env.PATH },
      encoding: "utf8",
    });
  tmux(
    "new-session",
    "-d",
    "-x",
    "150",
    "-y",
    "60",
    "/bin/sh",
    "-c",
    script,
    "sh",
    process.execPath,
    CLI,
    "chat",
    ...user.modelFlags,
    ...flags,
  );
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p");
  const sees = (pattern: RegExp) => until(() => pattern.test(screen())).catch(() => expect(screen()).toMatch(pattern));
  await sees(/^>/m);
  return { sees, keys: (...keys: string[]) => tmux("send-keys", ...keys) };
}

test.skipIf(!hasProgram("tmux"))("typing steers, Ctrl-C aborts the turn, and a second one quits", async () => {
  const user = await newUser([
    bash("echo WAIT$((1+1)); until [ -e go ]; do sleep 0.02; done"),
    "first answer",
    { hang: true },
  ]);
  const { sees, keys } = await openChat(user, ["--session", "talk"]);
  keys("start", "Enter");
  await sees(/WAIT2/);
  keys("also this", "Enter");
  await until(async () => (await user.cli(["log", "talk"]).done).stdout.includes("also this"));
  writeFileSync(join(user.project, "go"), "");
  await sees(/first answer\ncompleted.*\n>/);
  expect(user.lastSaid().at(-1)).toBe("also this");

  keys("again", "Enter");
  await until(() => user.model.requests[2]);
  keys("C-c");
  await sees(/aborted.*\n>/);
  await until(() => user.model.requests[2]!.clientLeft);
  keys("C-c");
  await sees(/chat --session talk\nexit status 130/);
});

test.skipIf(!hasProgram("tmux"))("Ctrl-Z stops a launcher too, and the chat goes on after fg", async () => {
  const user = await newUser(["an answer"]);
  const underJobControl = `set -m; sh -c '"$@"; true' sh "$@"; echo "shell is back"; read -r _; fg >/dev/null; echo ended; read -r _`;
  const { sees, keys } = await openChat(user, [], underJobControl);
  keys("half", "C-z");
  await sees(/shell is back/);
  keys("Enter");
  await sees(/shell is back\n+> half/);
  keys(" typed", "Enter");
  await sees(/an answer\ncompleted/);
  expect(user.lastSaid()).toEqual(["half typed"]);
  keys("C-d");
  await sees(/^ended$/m);
});

test.skipIf(!hasProgram("tmux"))("--ask shares the keyboard with the conversation", async () => {
  const user = await newUser([bash("touch made"), "finished"]);
  const { sees, keys } = await openChat(user, ["--ask"]);
  keys("start", "Enter");
  await sees(/touch made.*Run it\?/s);
  keys("y", "Enter");
  await sees(/finished\ncompleted.*\n>/);
  keys("C-d");
  await sees(/exit status 0/);
  expect([user.file("made"), user.lastSaid().includes("y")]).toEqual(["", false]);
});

test("piped input is answered before the chat ends", async () => {
  const user = await newUser(["an answer"]);
  const { child, done } = user.cli(["chat", ...user.modelFlags]);
  child.stdin.end("a question\n");
  expect(await done).toMatchObject({ status: 0, stdout: expect.stringContaining("an answer") });
});
