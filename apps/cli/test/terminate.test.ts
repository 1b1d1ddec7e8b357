import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSessionClient } from "@fairlead/session-http/client";
import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { bash, newUser, submit } from "./support/user.ts";

type User = Awaited<ReturnType<typeof newUser>>;
const HELD = "echo begun >> log; echo so far; until test -e go; do sleep 0.02; done; echo ended >> log";
const script = [
  { toolCalls: [HELD, "echo next >> log"].flatMap((command) => bash(command).toolCalls) },
  submit("done"),
];

const HOSTS = {
  run: (user: User) => user.run("--session", "s"),
  chat(user: User) {
    const chat = user.cli(["chat", ...user.modelFlags, "--session", "s"]);
    chat.child.stdin.write("go\n");
    return chat;
  },
  async serve(user: User) {
    const server = user.cli(["serve", ...user.modelFlags, "--port", "0", "--json"]);
    const address = await until(() => server.find("listening"));
    await createSessionClient(address as never).create({ name: "s", message: "go" });
    return server;
  },
};

describe.each(Object.entries(HOSTS))("SIGTERM during a command, in %s", (_, start) => {
  async function terminated() {
    const user = await newUser(script);
    const host = await start(user);
    await until(() => user.file("log"));
    host.child.kill("SIGTERM");
    await until(() => (host.seen.stdout + host.seen.stderr).includes("Stopping."));
    const resume = async () => expect((await user.cli(["resume", "s"]).done).status).toBe(0);
    return { user, host, resume };
  }

  test("lets it finish", async () => {
    const { user, host, resume } = await terminated();
    writeFileSync(join(user.project, "go"), "");
    await host.done;
    expect(user.file("log")).toBe("begun\nended\n");
    await resume();
    expect([user.file("log"), user.lastSaid().join()]).toEqual([
      "begun\nended\nnext\n",
      expect.not.stringContaining("unknown"),
    ]);
  });

  test("and then Ctrl-C, tells the model what a crash would, and what the command had printed", async () => {
    const { user, host, resume } = await terminated();
    host.child.kill("SIGINT");
    await host.done;
    await resume();
    expect(user.file("log")).toBe("begun\nnext\n");
    expect(user.lastSaid().at(-2)).toMatch(/^outcome unknown.*added: "log".*so far/s);
  });
});
