import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, tempDir, until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { claudeRuntime } from "../src/claude.ts";
import { cliContract, startedPids } from "./support/cli-contract.ts";
import type { MockProvider } from "./support/mock-provider.ts";
import { runtimeContract, setUp } from "./support/runtime-contract.ts";
import { longSpec } from "./support/specs.ts";
import { DUMMY_AUTH, vendorCli } from "./support/vendor-clis.ts";

const withKey = ({ url }: MockProvider) => ({
  command: vendorCli("claude"),
  model: "sonnet",
  auth: DUMMY_AUTH,
  baseUrl: url,
});

function withLogin(mock: MockProvider) {
  const configDir = tempDir();
  const claudeAiOauth = {
    accessToken: "dummy-not-a-token",
    expiresAt: Date.now() + 86_400_000,
    scopes: ["user:inference"],
  };
  writeFileSync(join(configDir, ".credentials.json"), JSON.stringify({ claudeAiOauth }));
  writeFileSync(join(configDir, "CLAUDE.md"), "PRIVATE NOTE");
  return { ...withKey(mock), auth: "login" as const, configDir };
}

runtimeContract((mock) => claudeRuntime({ ...withKey(mock), maxSpares: 1 }), { burst: 6 });
cliContract({ name: "claude", runtime: claudeRuntime, withKey, withLogin, transcripts: "projects/*/*.jsonl" });

test("spares stay within one budget, and serve the next decision", async () => {
  const { pool, ask, events } = await setUp((mock) => claudeRuntime({ ...withKey(mock), maxSpares: 1 }));
  const alive = () => startedPids(events).filter(isAlive);
  await Promise.all(["a", "b", "c"].map((key) => pool.prime(longSpec(key))));
  expect(alive()).toHaveLength(1);
  for (const input of ["one", "two"]) await ask(input, longSpec("c"));
  await until(() => pool.snapshot().processes.running === 1 && pool.snapshot().processes.spare === 1);
  const [spare] = alive();
  await ask("three", longSpec("c"));
  await until(() => !isAlive(spare!));
});

test("instructions too long for an argument arrive whole, and the host's variables stay out", async () => {
  process.env.ANTHROPIC_CUSTOM_HEADERS = "x-from-host: 1";
  const { mock, ask } = await setUp((each) => claudeRuntime({ ...withKey(each), maxSpares: 0 }));
  const instructions = "Be fair. ".repeat(25_000).trim();
  await ask("hello", { ...longSpec(), instructions });
  const { blocks, headers } = mock.requests.at(-1)!;
  expect(blocks.some(({ text }) => text === instructions)).toBe(true);
  expect(headers["x-api-key"]).toBe(DUMMY_AUTH.apiKey);
  expect(headers["x-from-host"]).toBeUndefined();
});

test("a login runs one decision at a time, and its limits come from the stream", async () => {
  const { mock, pool, ask } = await setUp((each) => claudeRuntime(withLogin(each)));
  expect(pool.maxConcurrent).toBe(1);
  await pool.prime(longSpec());
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const limit = { status: "rejected", reset: String(reset), "representative-claim": "five_hour" };
  const headers = Object.fromEntries(
    Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
  mock.respond = () => ({ status: 429, headers });
  await expect(ask("a")).rejects.toMatchObject({ reason: "rate_limited", dispatch: "attempted" });
  await expect(ask("b")).rejects.toMatchObject({ reason: "rate_limited", dispatch: "not_dispatched" });
  expect(pool.limits()!.resetsAt! / 1000).toBeCloseTo(reset, 0);
  expect(mock.requests.at(-1)!.headers.authorization).toBe("Bearer dummy-not-a-token");
  expect(JSON.stringify(mock.requests)).not.toContain("PRIVATE NOTE");
});
