import { resolveEndpoint } from "@fairlead/cli-kit";
import { openUpstream } from "@fairlead/cli-kit/model";
import { expect, test } from "vitest";

test("a command's upstream can count tokens where its API can", async () => {
  const endpoint = resolveEndpoint({ model: "anthropic/m" }, { needsKey: false });
  expect((await openUpstream(endpoint, {})).countTokens).toBeTypeOf("function");
});
