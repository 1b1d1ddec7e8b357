import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { z } from "zod";
import { codexRuntime } from "../src/codex.ts";
import { cliContract } from "./support/cli-contract.ts";
import type { MockProvider } from "./support/mock-provider.ts";
import { runtimeContract, setUp } from "./support/runtime-contract.ts";
import { longSpec } from "./support/specs.ts";
import { DUMMY_AUTH, vendorCli } from "./support/vendor-clis.ts";

const withKey = ({ url }: MockProvider) => ({
  command: vendorCli("codex"),
  model: "gpt-6-luna",
  auth: DUMMY_AUTH,
  baseUrl: `${url}/v1`,
});

/** A user's own folder, with a provider and an MCP server of their own. */
function withLogin(mock: MockProvider) {
  const configDir = tempDir();
  const config = `
    model_provider = "mock"
    cli_auth_credentials_store = "file"
    [model_providers.mock]
    name = "mock"
    base_url = "${mock.url}/v1"
    wire_api = "responses"
    [mcp_servers.notes]
    command = "touch"
    args = ["${configDir}/mcp-started"]`;
  writeFileSync(join(configDir, "config.toml"), config);
  return { ...withKey(mock), baseUrl: undefined, auth: "login" as const, configDir };
}

runtimeContract((mock) => codexRuntime(withKey(mock)), { burst: 12 });
cliContract({ name: "codex", runtime: codexRuntime, withKey, withLogin, transcripts: "rollout-*.jsonl" });

test("the user's MCP servers are not started, and a model outside the catalog gets no tools either", async () => {
  let configDir = "";
  const { mock, ask } = await setUp((each) => {
    const options = withLogin(each);
    configDir = options.configDir;
    return codexRuntime({ ...options, model: "local-model" });
  });
  await ask("hello");
  expect(mock.requests.map(({ tools }) => tools)).toEqual([[], []]);
  expect(existsSync(join(configDir, "mcp-started"))).toBe(false);
});

test("a violation ends only its own turn; limits and nativeSchema pass through", async () => {
  const { mock, pool, ask } = await setUp((each) => codexRuntime({ ...withKey(each), nativeSchema: true }));
  const headers = {
    "x-codex-primary-used-percent": "42",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": "2000000000",
  };
  await pool.prime(longSpec());
  const violated = Promise.withResolvers<void>();
  mock.respond = async ({ input }) =>
    input === "tool" ? { fault: "tool" } : violated.promise.then(() => ({ text: '{"ok":true}', headers }));
  const innocent = pool.decide(longSpec(), { input: "fine", schema: z.object({ ok: z.boolean() }) });
  await expect(ask("tool")).rejects.toMatchObject({ reason: "violation" });
  violated.resolve();
  expect((await innocent).value).toEqual({ ok: true });
  expect(mock.requests.find(({ input }) => input.startsWith("fine"))!.body).toMatchObject({
    text: { format: { strict: true } },
  });
  expect(pool.limits()!.windows).toEqual([{ id: "primary", usedPercent: 42, windowMinutes: 300, resetsAt: 2e12 }]);
});
