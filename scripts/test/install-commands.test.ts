// To bring the READMEs into step: npm test -- install-commands --update
import { expect, test } from "vitest";
import { packagesFor, readmesWithCommands } from "../api/install-commands.ts";

test("each README has the install command that follows from the manifests", async () => {
  for (const [path, text] of readmesWithCommands()) await expect.soft(text).toMatchFileSnapshot(path);
});

test("a command names what the examples import, indirect dependencies and required peers", () => {
  const readme = 'npm install ai@1 zod\nimport { liveRunnerCommand } from "@fairlead/live-runner";';
  const { siblings, others } = packagesFor("@fairlead/ai-sdk", readme);
  expect(siblings).toEqual(expect.arrayContaining(["@fairlead/live-runner", "@fairlead/frame-codec"]));
  expect(others).toEqual(["ai@7", "zod"]);
  expect(packagesFor("@fairlead/ai-sdk", "").others).toEqual(["ai@7"]);
});
