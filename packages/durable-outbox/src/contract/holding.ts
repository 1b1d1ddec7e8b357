import { deepStrictEqual as same, ok, rejects } from "node:assert/strict";
import { abortOf, type Checks, numbers } from "./support.ts";

export const HOLDING_CHECKS: Checks = {
  async "says that a log is held until its writer ends"(store, other) {
    const [a, b] = [await store.openLog("a"), await store.openLog("b"), await other.openLog("c")];
    same([(await store.stat("a"))?.isHeld, (await other.stat("a"))?.isHeld], [true, true]);
    await Promise.all([a.append(1), a.close()]);
    await rejects(b.append(1n));
    await b.close();
    for (const each of [store, other])
      same(
        (await each.list()).map(({ name, isHeld }) => `${name} ${isHeld}`),
        ["c true", "b false", "a false"],
      );
  },

  async "refuses a held log when told not to take over, and leaves its writer alone"(store, other) {
    const log = await store.openLog("a", { takeOver: false });
    for (const each of [store, other])
      for (const create of [true, false])
        await rejects(each.openLog("a", { create, takeOver: false }), { code: "held" });
    same(await log.append("still mine"), 1);
    await log.close();
    same((await other.openLog("a", { create: false, takeOver: false })).head, 1);
    await rejects(other.openLog("b", { create: false, takeOver: false }), { code: "not_found" });
  },

  async "gives a free log to one of several that ask at once"(store, other) {
    await (await store.openLog("old")).close();
    for (const name of ["new", "old"]) {
      const asked = numbers(6).map((n) => (n % 2 ? store : other).openLog(name, { takeOver: false }));
      const logs = (await Promise.allSettled(asked)).flatMap((result) => ("value" in result ? result.value : []));
      same(await Promise.all(logs.map((log) => log.append("mine"))), [1]);
    }
  },

  async "keeps a log held when a writer that was fenced closes"(store, other) {
    const old = await store.openLog("a");
    const next = await other.openLog("a");
    await old.close();
    await rejects(abortOf(old.signal));
    ok((await store.stat("a"))?.isHeld);
    same(await next.append("new"), 1);
  },
};
