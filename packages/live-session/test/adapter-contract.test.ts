import { describe, expect, test } from "vitest";
import { piAgent } from "../src/pi.ts";
import { adapterContract } from "../src/testing.ts";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { APIS } from "./support/harness.ts";

describe.each(APIS)("pi over %s", (api) => {
  test.for(adapterContract)("$name", ({ run }) => run(piAgent(), { api }));
});

test.for(adapterContract)("an agent that copies its transcript $name", ({ run }) => run(ownAgent(toolLoop)));

test.each([
  ["cannot be restored", ownAgent(toolLoop, { resume: undefined }), /step \d+.*cannot be restored/],
  ["forgets what it is restored with", ownAgent(toolLoop, { restore() {} }), /step \d+/],
  ["asks for something else each time", ownAgent((kit) => toolLoop(kit, { seed: kit.life })), /not be deterministic/],
])("the contract fails an adapter that %s", async (_name, agent, cause) => {
  const { run } = adapterContract.find(({ name }) => name.includes("loss of its runner"))!;
  await expect(run(agent)).rejects.toThrow(cause);
});
