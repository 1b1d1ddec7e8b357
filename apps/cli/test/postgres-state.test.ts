import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bash, newUser, submit } from "./support/user.ts";

describe.skipIf(!hasPostgres())("--state postgres://…", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  test("a killed run is resumed, logged, listed and removed, and the password shows nowhere", async () => {
    const user = await newUser([bash("env > seen; sleep 600"), submit("done")]);
    const state = ["--state", server.url];
    const first = user.run("--session", "s", "--isolation", "off", ...state);
    await until(() => user.file("seen"));
    const commandLine = readFileSync(`/proc/${first.child.pid}/cmdline`, "utf8");
    expect(commandLine).toContain("postgres://fairlead:***@");
    first.child.kill("SIGKILL");

    const killed = await first.done;
    const resumed = await user.cli(["resume", "s", "--json", ...state]).done;
    expect(resumed.result).toMatchObject({ reason: "completed", answer: "done" });
    const log = await user.cli(["log", "s", "--json"], { env: { FAIRLEAD_STATE: server.url } }).done;
    expect(log.events).toContainEqual(expect.objectContaining({ type: "tool_result", outcome: "unknown" }));
    expect((await user.cli(["sessions", ...state]).done).stdout).toMatch(/^s +completed/m);
    expect((await user.cli(["sessions", "remove", "s", ...state]).done).status).toBe(0);
    expect(readdirSync(join(user.home, ".local/state/fairlead")), "only snapshots are kept here").toEqual([
      "databases",
    ]);
    const everything = JSON.stringify([commandLine, user.file("seen"), killed, resumed, log]);
    expect(everything).not.toContain(new URL(server.url).password);
  });

  test("--pass-env refuses a variable that holds the password", async () => {
    const user = await newUser();
    const env = { FAIRLEAD_STATE: server.url, DB_SECRET: new URL(server.url).password };
    for (const name of ["FAIRLEAD_STATE", "DB_SECRET", "PGPASSWORD"]) {
      const { status, stderr } = await user.cli(["run", "x", ...user.modelFlags, "--pass-env", name], { env }).done;
      expect([status, stderr]).toEqual([2, expect.stringContaining("the database's password")]);
    }
  });

  test.each([
    ["--state postgres://fairlead:hunter2@HOST/postgres", /password authentication failed/],
    ["--state postgres://fairlead:hunter2/x@HOST/postgres", /percent-encoded/],
    ["--state postgres:/fairlead:hunter2@HOST/postgres", /a folder, or a URL/],
    ["--state fairlead:hunter2@HOST/postgres", /a folder, or a URL/],
    ["--stat=postgres://fairlead:hunter2@HOST/postgres", /unknown option/],
    ["postgres://HOST/postgres?password=hunter2", /too many arguments/],
  ])("%s is refused without repeating the password", async (flags, message) => {
    const user = await newUser();
    const args = ["log", "s", ...flags.replace("HOST", new URL(server.url).host).split(" ")];
    const { status, stderr } = await user.cli(args, { env: { FAIRLEAD_DEBUG: "1" } }).done;
    expect(status).not.toBe(0);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain("hunter2");
    expect(readdirSync(user.project)).toEqual([]);
  });
});
