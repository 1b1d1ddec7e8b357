import { expect, test } from "vitest";
import { createSandbox } from "../src/index.ts";

test.each([
  { network: "false" },
  { readable: "/opt" },
  { writable: "/opt" },
  { hidden: "state" },
  { passEnv: "TERM" },
  { isolation: "yes" },
])("%j is refused by name, not taken loosely", async (option) => {
  const message = expect.stringMatching(new RegExp(Object.keys(option)[0]!, "i"));
  await expect(createSandbox(option as never)).rejects.toMatchObject({ code: "invalid_option", message });
});
