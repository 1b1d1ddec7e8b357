import { expect, test } from "vitest";
import { createSandbox } from "../src/index.ts";

test.each([
  { network: "false" },
  { readable: "/opt" },
  { writable: "/opt" },
  { hidden: "state" },
  { passEnv: "TERM" },
  { isolation: "yes" },
  { repo: "false" },
  { allowHosts: "example.test" },
  { allowHosts: ["https://example.test"] },
  { allowHosts: ["example.test"], network: true },
  { maxMemoryBytes: 512 },
  { maxProcesses: 0 },
])("%j is refused by name, not taken loosely", async (option) => {
  const message = expect.stringMatching(new RegExp(Object.keys(option)[0]!, "i"));
  await expect(createSandbox(option as never)).rejects.toMatchObject({ code: "invalid_option", message });
});
