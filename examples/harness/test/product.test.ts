import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSessionClient } from "@fairlead/session-http/client";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { serve } from "@hono/node-server";
import { expect, onTestFinished, test } from "vitest";

const EXAMPLE = join(import.meta.dirname, "../product.ts");

test.skipIf(!hasPostgres())("the product has under 80 lines, refunds for its owner, and ends on SIGTERM", async () => {
  expect(readFileSync(EXAMPLE, "utf8").split("\n").length).toBeLessThan(80);
  await using postgres = await startPostgres();
  const script = [{ toolCalls: [{ name: "refund", arguments: { order: "7" } }] }, "Refunded"];
  await using model = await startScriptedModel({ script, api: "openai-responses" });
  const refunds: unknown[] = [];
  const refund = async (request: Request) =>
    Response.json(refunds.push([request.headers.get("idempotency-key"), await request.json()]));
  const bank = serve({ fetch: refund, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  onTestFinished(() => void bank.close());
  const { port } = (await until(() => bank.address())) as AddressInfo;
  const env = {
    PATH: process.env.PATH,
    HOME: tempDir(),
    DATABASE_URL: postgres.url,
    PORT: "0",
    OPENAI_BASE_URL: model.baseUrl,
    REFUNDS_URL: `http://127.0.0.1:${port}`,
    USERS: '{"a":"ada","b":"bo"}',
  };
  const children = ["server", "worker"].map((role) => spawn(process.execPath, [EXAMPLE, role], { env }));
  const closed = Promise.all(children.map((child) => once(child, "close")));
  onTestFinished(async () => {
    for (const child of children) child.kill("SIGKILL");
    await closed;
  });
  const url = `http://127.0.0.1:${Number(await once(children[0]!.stdout, "data"))}`;
  const [ada, bo] = ["a", "b"].map((token) => createSessionClient({ url, token }));

  const { name } = await ada!.create({ message: "Refund order 7" });
  for await (const event of ada!.events(name)) {
    if (event.type === "result") break;
    if (event.type !== "waiting") continue;
    await expect(bo!.answer(name, event.waits[0]!.id, true)).rejects.toMatchObject({ code: "not_found" });
    await ada!.answer(name, event.waits[0]!.id, true);
  }
  expect(refunds).toEqual([[expect.stringMatching(/^[0-9a-f]{32}$/), { owner: "ada", order: "7" }]]);
  for (const child of children) child.kill("SIGTERM");
  expect((await closed).map(([status]) => status)).toEqual([0, 0]);
});
