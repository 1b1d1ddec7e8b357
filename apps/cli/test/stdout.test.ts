import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CLI } from "./support/processes.ts";
import { bash, newUser } from "./support/user.ts";

test.skipIf(process.platform !== "linux")(
  "output that is lost fails a command, and a reader that left does not",
  async () => {
    const user = await newUser(["the answer"]);
    async function run(output: number | "pipe", ...args: string[]) {
      const env = { PATH: process.env.PATH, ...user.env };
      const child = spawn(process.execPath, [CLI, ...args], {
        cwd: user.project,
        env,
        stdio: ["ignore", output, "pipe"],
      });
      child.stdout?.destroy();
      const [stderr, [status]] = await Promise.all([text(child.stderr!), once(child, "close")]);
      return { status, stderr };
    }
    const full = openSync("/dev/full", "w");
    const line = "fairlead: The output cannot be written: ENOSPC: no space left on device, write\n";
    expect(await run(full, "run", "hi", "--session", "s", ...user.modelFlags)).toEqual({
      status: 1,
      stderr: expect.stringContaining(line),
    });
    const commands = [["log", "s", "--json"], ["sessions"]];
    expect(await Promise.all(commands.map((args) => run(full, ...args)))).toEqual(
      commands.map(() => ({ status: 1, stderr: line })),
    );
    closeSync(full);
    expect(await run("pipe", "sessions", "--json")).toEqual({ status: 0, stderr: "" });
  },
);

test("diff ends quietly when its reader has had enough", async () => {
  const user = await newUser([bash("seq 100000 > numbers"), "done"]);
  await user.run("--session", "s").done;
  const diff = user.cli(["diff", "s"]);
  diff.child.stdout.destroy();
  expect(await diff.done).toMatchObject({ status: 0, stderr: "" });
});
