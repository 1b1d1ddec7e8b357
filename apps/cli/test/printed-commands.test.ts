import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { bash, newUser, submit } from "./support/user.ts";

/** The arguments of each such command in the output, as a shell would split them. */
function printed(verb: string, output: string): string[][] {
  return Array.from(output.matchAll(new RegExp(`fairlead (${verb} .*)`, "g")), ([, words]) =>
    execFileSync("sh", ["-c", `printf '%s\\n' ${words}`], { encoding: "utf8" })
      .trimEnd()
      .split("\n"),
  );
}

test("a printed answer works from any folder, and its repeat answers nothing else", async () => {
  const user = await newUser([bash("echo 1 >> log"), bash("echo 2 >> log"), bash("echo 3 >> log"), submit("done")]);
  const paste = (args: string[] = []) => user.cli(args, { cwd: user.root }).done;
  const first = await user.run("--session=-it's", "--ask-later", "--state", "../my state").done;
  const [approve] = printed("approve", first.stderr);
  const second = await paste(approve);
  expect([second.status, user.file("log")]).toEqual([3, "1\n"]);
  expect(await paste(approve)).toMatchObject({ status: 3, stderr: expect.stringContaining("already approved") });

  const [deny] = printed("deny", second.stderr);
  for (const _ of ["the answer", "its repeat"]) expect((await paste(deny)).status).toBe(3);
  expect([user.file("log"), user.model.requests.length]).toEqual(["1\n", 3]);

  const bare = await paste(approve!.slice(0, -1));
  expect(bare.stderr).toContain('Approved call_3: bash {"command":"echo 3 >> log"}');
  expect([bare.status, user.file("log")]).toEqual([0, "1\n3\n"]);
});

test("each of several calls has its own command, and the terminal does not ask about one that is approved", async () => {
  const read = (path: string) => ({ name: "read", arguments: { path } });
  const user = await newUser([{ toolCalls: [read("a"), read("b")] }, submit("done")]);
  const { stderr } = await user.run("--session", "s", "--ask-later").done;
  expect(printed("approve", stderr)).toEqual(["call_1", "call_2"].map((id) => ["approve", "s", id]));
  const resumed = user.cli(["approve", "s", "--all", "--ask"]);
  resumed.child.stdin.end();
  expect((await resumed.done).status).toBe(0);
  expect(user.lastSaid().join()).not.toContain("did not allow");
});
