import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { call } from "./support/rig.ts";

const PACKAGE = dirname(import.meta.dirname);

test("the guide's program stops at an approval, and a later process gives it", async () => {
  const cwd = tempDir();
  const guide = readFileSync(join(repoRoot, "docs/frameworks.md"), "utf8");
  for (const [, name, code] of guide.matchAll(/^```ts\n\/\/ (\S+)\n(.*?)^```/gms))
    writeFileSync(join(cwd, name!), code!);
  writeFileSync(join(cwd, "package.json"), '{ "type": "commonjs" }');
  mkdirSync(join(cwd, "node_modules/@fairlead"), { recursive: true });
  symlinkSync(PACKAGE, join(cwd, "node_modules/@fairlead/ai-sdk"));
  for (const name of ["@ai-sdk", "ai", "zod"])
    symlinkSync(join(PACKAGE, "node_modules", name), join(cwd, "node_modules", name));

  await using model = await startScriptedModel({ script: [call("refund", { order: 7 }), "Refunded"] });
  const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: "dummy" };
  const host = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, ["host.mts", ...args], { cwd, env })).stdout;
  expect([await host(), await host("approve"), await host("approve")]).toEqual([
    "Waiting for approval\n",
    "Refunded\n",
    "Refunded\n",
  ]);
  expect(model.requests.map(({ history }) => history.at(-1)?.text)).toEqual([
    "Refund order 7",
    expect.stringMatching(/^Refunded order 7 under the key \S{16,}$/),
  ]);
}, 60_000);
