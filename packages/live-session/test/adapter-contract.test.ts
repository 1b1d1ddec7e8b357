import { describe, expect, test } from "vitest";
import { piAgent } from "../src/pi.ts";
import { adapterContract, type ContractTool } from "../src/testing.ts";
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

test("the contract fails an agent that runs its tool without announcing it", async () => {
  const withTool = ({ name, execute }: ContractTool) =>
    ownAgent((kit) =>
      toolLoop({
        ...kit,
        tools: [{ type: "function", function: { name } }],
        runCalls: ({ tool_calls = [] }) =>
          Promise.all(
            tool_calls.map(async ({ id, function: made }) => ({
              role: "tool",
              tool_call_id: id,
              content: await execute(JSON.parse(made.arguments)),
            })),
          ),
      }),
    );
  await expect(adapterContract[0]!.run({ withTool })).rejects.toThrow("neither callTool nor runTool");
});
