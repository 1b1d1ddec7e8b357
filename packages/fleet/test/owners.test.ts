import { setTimeout as sleep } from "node:timers/promises";
import { forkSession, listSessions, readSpending } from "@fairlead/live-session/host";
import { until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { setUpFleet } from "./support/set-up.ts";

const tasksOf = (owner: string, length: number) =>
  Array.from({ length }, (_, index) => ({ name: `${owner}${index}`, owner, text: owner }));

describe.skipIf(!hasPostgres())("owners", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  test("an owner's task gets the next free slot, however many another has queued", async () => {
    const gate = Promise.withResolvers<string>();
    const { fleet, worker, model, store, reaches } = await setUpFleet(server, () => gate.promise);
    await fleet.submit(tasksOf("ada", 200));
    const running = await worker({ concurrency: 1 });
    await until(() => model.requests.length === 1);
    await fleet.submit([...tasksOf("bo", 2), ...tasksOf("cy", 1)]);
    gate.resolve("done");
    await until(() => model.requests.length >= 5);
    await reaches("completed", "bo1");
    await running.close();
    expect(model.requests.slice(0, 5).map(({ history }) => history[0]!.text)).toEqual(["ada", "bo", "cy", "ada", "bo"]);
    expect(await fleet.list({ owner: "cy" })).toMatchObject([{ name: "cy0", owner: "cy" }]);
    expect(await listSessions(store, { owner: "cy" })).toMatchObject([{ name: "cy0" }]);
    await expect(fleet.submit([{ name: "cy0", text: "cy", owner: "bo" }])).rejects.toMatchObject({
      code: "name_taken",
    });
  });

  test("later tasks with no owner do not hold up an owner's", async () => {
    const { fleet, worker, model } = await setUpFleet(server, () => "done");
    await fleet.submit(tasksOf("ada", 2));
    await fleet.submit(tasksOf("nobody", 20).map(({ name, text }) => ({ name, text })));
    const running = await worker({ concurrency: 1 });
    await until(() => model.requests.length >= 3);
    await running.close();
    expect(model.requests.slice(0, 3).map(({ history }) => history[0]!.text)).toEqual(["ada", "nobody", "ada"]);
  });

  test("a task's files are not erased while a worker has it", async () => {
    const gate = Promise.withResolvers<string>();
    const { fleet, worker, model, reaches } = await setUpFleet(server, () => gate.promise);
    await fleet.submit([{ name: "t", text: "hi" }]);
    await worker();
    await until(() => model.requests.length === 1);
    const erased: string[] = [];
    const erase = async () => void erased.push("t");
    const refusal = await fleet.remove("t", { erase }).catch(({ code }) => code);
    gate.resolve("done");
    expect([refusal, erased]).toEqual(["wrong_status", []]);
    await reaches("completed");
    await fleet.remove("t", { erase });
    expect([await fleet.list(), erased]).toEqual([[], ["t"]]);
  });

  test("workers together keep to an owner's limit and budget", async () => {
    let [now, most] = [0, 0];
    const { fleet, worker, open, store } = await setUpFleet(server, async () => {
      most = Math.max(most, ++now);
      await until(() => most >= 2);
      await sleep(20);
      now--;
      return "done";
    });
    const options = {
      maxTasksPerOwner: 2,
      pollMs: 1,
      open: (task) => open({ ...task, ownerBudget: { maxRequests: 7 } }),
    };
    await Promise.all([1, 2, 3].map(() => worker(options)));
    await fleet.submit(tasksOf("ada", 10));
    await until(async () => (await fleet.list()).every(({ result }) => result));
    expect([most, (await fleet.list({ status: "budget" })).length]).toEqual([2, 3]);
    expect(await readSpending(store, "ada")).toMatchObject({ requests: 7 });
  });

  test("a worker that drops the owner runs nothing, and a fork is adopted with its owner", async () => {
    const { fleet, worker, open, store, model, reaches, messages } = await setUpFleet(server);
    await fleet.submit([{ name: "t", text: "hi", owner: "ada", maxFailures: 1 }]);
    const careless = await worker({ open: (task) => open({ name: task.name, store: task.store }) });
    expect([(await reaches("parked")).problem, model.requests]).toEqual([expect.stringContaining("owner"), []]);
    await careless.close();
    await worker();
    await fleet.retry("t");
    await reaches("completed");

    await forkSession(store, "t", "fork");
    await Promise.all([fleet.adopt({ name: "fork" }), fleet.adopt({ name: "fork" })]);
    await expect(fleet.adopt({ name: "t" })).rejects.toMatchObject({ code: "name_taken" });
    await fleet.steer("fork", "more");
    expect(await reaches("completed", "fork")).toMatchObject({ owner: "ada" });
    expect(await messages("fork")).toEqual(["hi", "more"]);
  });
});
