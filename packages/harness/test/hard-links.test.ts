import { probeIsolation, probeTracing } from "@fairlead/sandbox";
import { expect, test } from "vitest";
import { fingerprint, project, sh } from "./support/project.ts";

const canGuard = (await probeIsolation()).available && (await probeTracing()).available;

test.skipIf(!canGuard)("a patch to an installed file spares the user's store, and is undone", async () => {
  const { top, say, history } = await project(
    "echo user > ../store; mkdir node_modules deps/node_modules; ln ../store node_modules/a; ln ../store deps/node_modules/a",
  );
  const before = fingerprint(top);
  await say("echo more >> node_modules/a; echo new > deps/node_modules/a");
  expect(sh(top, "cat ../store node_modules/a deps/node_modules/a | xargs")).toBe("user user more new");
  await history.undo();
  expect([fingerprint(top), sh(top, "cat ../store")]).toEqual([before, "user"]);
});
