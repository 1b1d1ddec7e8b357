import { setTimeout as sleep } from "node:timers/promises";
import { readSession } from "@fairlead/live-session/host";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bound, setUpFleet } from "./support/set-up.ts";

describe.skipIf(!hasPostgres())("a worker that closes", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  test.each([
    { when: "while a call is being journalled", calls: 1, closesAt: "commit" },
    { when: "during the first of a reply's calls", calls: 3, closesAt: "work" },
  ])("$when fails no call", async ({ calls, closesAt }) => {
    const toolCalls = Array.from({ length: calls }, (_, n) => ({ name: "work", arguments: { n } }));
    const rig = await setUpFleet(server, ({ turn }) => (turn === 0 ? { toolCalls } : "done"));
    const closed = Promise.withResolvers<void>();
    const reach = (point: string) => point === closesAt && closed.resolve(first.close());
    const ran: unknown[] = [];
    const work = {
      name: "work",
      description: "Works",
      inputSchema: { type: "object" },
      async execute({ n }) {
        reach("work");
        await sleep(20);
        ran.push(n);
        return "worked";
      },
    };
    const open = (task) => rig.open({ ...task, tools: [work] });
    const store = bound(rig.store);
    store.openLog = async (name, options) => {
      const log = await rig.store.openLog(name, options);
      const appendAll = log.appendAll.bind(log);
      log.appendAll = (records, appendOptions) => {
        if (records.some(({ type }) => type === "tool_call")) queueMicrotask(() => reach("commit"));
        return appendAll(records, appendOptions);
      };
      return log;
    };
    const first = await rig.worker({ store, open });
    await rig.fleet.submit([{ name: "t", text: "Go" }]);
    await closed.promise;
    expect((await rig.fleet.get("t")).status).toBe("queued");

    await rig.worker({ open });
    await rig.reaches("completed");
    const events = await Array.fromAsync(readSession(rig.store, "t"));
    const results = events.flatMap((event) => (event.type === "tool_result" ? event.content : []));
    expect(results).toEqual(toolCalls.map(() => "worked"));
    expect(ran).toEqual(toolCalls.map(({ arguments: { n } }) => n));
  });
});
