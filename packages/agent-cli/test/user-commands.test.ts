import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createSandbox } from "@fairlead/sandbox";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveHooks } from "../src/hook-server.ts";
import { stateOf } from "../src/program.ts";
import type { UserCommand } from "../src/settings-files.ts";
import { UserCommands } from "../src/user-commands.ts";

/** Runs `script`, which has the command's stand-in as its arguments. */
async function run(command: UserCommand, script: string) {
  const server = await serveHooks({
    hook: async () => ({}),
    command: (request) => commands.start(request, sandbox, {}).status,
  });
  onTestFinished(server.close);
  const workspace = tempDir();
  const sandbox = await createSandbox({ workspace, allowHosts: [`127.0.0.1:${server.port}`] });
  onTestFinished(() => sandbox.close({ graceMs: 0 }));
  const { inside, onHost } = stateOf(sandbox);
  const commands = new UserCommands(inside);
  const words = commands.standIn(command);
  mkdirSync(onHost);
  commands.addTo(onHost, server.client);
  const child = sandbox.spawn("bash", ["--norc", "-c", script, "bash", ...words], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [output, errors, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
  return { said: [output, errors, code], file: (name: string) => join(workspace, name) };
}

describe.skipIf(!hasProgram("bwrap"))("a stand-in", () => {
  test("has the command's streams, folder and status, and hands on only what a program tells a hook", async () => {
    const line = `wc -c; echo "it's \${PWD##*/} $CLAUDE_A $OTHER$OWN" >&2; exit 2`;
    const script = `mkdir "a b"; cd "a b"; head -c 1000000 /dev/zero | CLAUDE_A="x'y" OTHER=no "$1"`;
    const { said } = await run({ line, env: { OWN: "${CLAUDE_A}!" } }, script);
    expect(said).toEqual(["1000000\n", "it's a b x'y x'y!\n", 2]);
  });

  test("puts the program's arguments in their places", async () => {
    const { said } = await run({ line: ["printf", "[%s]", "$FILE", "$(own)"], env: {} }, `"$1" 'a; b' "" é`);
    expect(said).toEqual(["[a; b][$(own)][][é]", "", 0]);
  });

  test("keeps the running command out of sight, and lets what it has left finish", async () => {
    const line = "(until [ -e go ]; do sleep 0.02; done; echo plum > late) &>/dev/null &";
    const { said, file } = await run(
      { line, env: { WHO: "plum" } },
      `"$1"; cat /proc/*/{cmdline,environ} | grep -ac 'plu[m]'`,
    );
    expect(said[0]).toBe("0\n");
    writeFileSync(file("go"), "");
    await until(() => existsSync(file("late")) && readFileSync(file("late"), "utf8") === "plum\n");
  });
});
