import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { moduleRunner, undoSession } from "@fairlead/live-session/host";
import { createSandbox } from "@fairlead/sandbox";
import { openSnapshots } from "@fairlead/snapshots";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { call, rig } from "./support/rig.ts";

const MODULE = new URL("fixtures/module.ts", import.meta.url);
/** In the workspace, packages are links to folders outside `node_modules`. */
const readable = [join(repoRoot, "packages")];
const unused = () => Promise.reject(new Error("The runner has its own agent"));

test("a module's tools run in a sandbox, and a kill of it repeats nothing", async () => {
  const secret = join(tempDir(), "secret");
  writeFileSync(secret, "hunter2");
  const script = [call("read", { path: secret }), call("die"), "done"];
  const { session, said, eventsOf } = await rig(unused, script, { runner: moduleRunner(MODULE, { readable }) });
  expect((await session.prompt("go")).answer).toBe("done");
  expect([said(), eventsOf("runner_lost").length, eventsOf("warning")]).toEqual([
    ["go", expect.stringContaining("ENOENT"), expect.stringContaining("outcome unknown")],
    1,
    [],
  ]);
});

test("in a sandbox with a workspace, its writes are traced, and an undo takes back only those", async () => {
  const workspace = join(tempDir(), "work");
  mkdirSync(workspace);
  await using snapshots = await openSnapshots({ workspace, path: join(workspace, "../store") });
  await using sandbox = await createSandbox({ workspace });
  const options = { runner: moduleRunner(MODULE, { sandbox, readable }), snapshots };
  const { session, store } = await rig(unused, [call("save", { path: "its" }), "done"], options);
  expect((await session.prompt("go")).files).toMatchObject({
    isCovered: true,
    changes: [{ path: "its", kind: "added" }],
  });
  writeFileSync(join(workspace, "mine"), "text");
  await session.close();
  await undoSession(store, "s", { snapshots });
  expect(readdirSync(workspace)).toEqual(["mine"]);
});

test.each([
  ['import "./beside.mjs";', "add it to moduleRunner's readable"],
  ["export default {};", "must be an AgentFactory"],
])("a module that says %s gets a clear error", async (code, error) => {
  const folder = tempDir();
  for (const name of ["agent.mjs", "beside.mjs"]) writeFileSync(join(folder, name), code);
  const { session } = await rig(unused, [], { runner: moduleRunner(join(folder, "agent.mjs"), { readable }) });
  expect((await session.prompt("go")).error).toContain(error);
  expect(() => moduleRunner(join(folder, "missing.mjs"))).toThrow("path or file URL of a module");
});
