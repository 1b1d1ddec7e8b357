import { deepStrictEqual as same, ok, rejects } from "node:assert/strict";
import { abortOf, type Checks, entries, numbers, records } from "./support.ts";

export const WRITING_CHECKS: Checks = {
  async "numbers records from 1, in the order of the calls"(store, other) {
    const [a, b] = [await store.openLog("a"), await store.openLog("b")];
    same([a.head, a.cursor], [0, undefined]);
    const appended = numbers(40).map((n) => Promise.all([a.append(n), b.append(-n)]));
    same(
      await Promise.all(appended),
      numbers(40).map((n) => [n, n]),
    );
    same(a.head, 40);
    same(
      await entries(other, "b"),
      numbers(40).map((n) => ({ seq: n, record: -n })),
    );
  },

  async "gives a new writer the head and the cursor"(store, other) {
    const log = await store.openLog("a");
    same(await log.appendAll(["x", "y"], { cursor: { at: 7 } }), 2);
    same(await log.append("z"), 3);
    same(log.cursor, { at: 7 });
    same(await log.appendAll([], { cursor: null }), 3);
    const next = await other.openLog("a", { create: false });
    same([next.head, next.cursor], [3, null]);
    same(await next.append("w"), 4);
  },

  async "returns records exactly"(store, other) {
    const texts = ["", "\0", "\ud800", "\udc00x", "😀\u2028\n\r\t\\u0000'\"", "é".repeat(700_000)];
    const values = [
      null,
      false,
      0,
      -0,
      5e-324,
      2 ** 53,
      [],
      {},
      JSON.parse('{"__proto__":{"\\u0000":[-0]}}'),
      ...texts,
    ];
    await (await store.openLog("a")).appendAll(values, { cursor: values });
    same(await records(other, "a"), values);
    same((await other.stat("a"))?.cursor, values);
  },

  async "stores a record as it was at the call"(store) {
    const record = { n: 1 };
    const appended = (await store.openLog("a")).append(record);
    record.n = 2;
    await appended;
    same(await records(store, "a"), [{ n: 1 }]);
  },

  async "refuses what JSON would change, with the rest of its batch"(store) {
    const circular: unknown[] = [];
    circular.push(circular);
    const values = [undefined, Number.NaN, 1n, new Date(), new Map(), new Uint8Array(1), [undefined], { f() {} }];
    for (const value of [...values, circular]) {
      const log = await store.openLog("a");
      await rejects(log.appendAll(["good", value], { cursor: 1 }), { code: "invalid_record" });
    }
    const info = await store.stat("a");
    same([info?.head, info?.cursor], [0, undefined]);
  },

  async "lands nothing after an append that failed"(store) {
    const [log, bystander] = [await store.openLog("a"), await store.openLog("b")];
    const results = await Promise.allSettled([log.append(1), log.append(2n), log.append(3), bystander.append(4)]);
    same(
      results.map(({ status }) => status),
      ["fulfilled", "rejected", "rejected", "fulfilled"],
    );
    await rejects(log.append(5));
    await rejects(abortOf(log.signal), { code: "invalid_record" });
    same(await records(store, "a"), [1]);
  },

  async "fences the old writer"(store, other) {
    const old = await store.openLog("a");
    await old.append("old");
    const next = await other.openLog("a");
    const writes = [old.appendAll(["late"], { cursor: 1 }), old.trim(1)];
    await Promise.all(writes.map((write) => rejects(write, { code: "fenced" })));
    same(await next.append("new"), 2);
    same(await records(store, "a"), ["old", "new"]);
    same((await store.stat("a"))?.cursor, undefined);
  },

  async "tells an idle writer that it is fenced"(store, other) {
    const [old, bystander] = [await store.openLog("a"), await store.openLog("b")];
    await other.openLog("a");
    await rejects(abortOf(old.signal), { code: "fenced" });
    ok(!bystander.signal.aborted);
  },

  async "leaves one writer of several that open at once"(store, other) {
    const logs = await Promise.all([store, other, store, other].map((each) => each.openLog("a")));
    const results = await Promise.allSettled(logs.map((log) => log.append("mine")));
    same(results.filter(({ status }) => status === "fulfilled").length, 1);
    same(await records(store, "a"), ["mine"]);
  },

  async "creates no log when told not to"(store) {
    await rejects(store.openLog("a", { create: false }), { code: "not_found" });
    same(await store.list(), []);
  },

  async "trims without reusing numbers"(store, other) {
    const log = await store.openLog("a");
    await Promise.all([log.appendAll(numbers(5)), log.trim(3)]);
    await log.trim(1);
    same(await records(other, "a"), [4, 5]);
    same(await records(other, "a", { after: 3 }), [4, 5]);
    await rejects(records(other, "a", { after: 2 }), { code: "trimmed" });
    await log.trim(99);
    same((await other.stat("a"))?.trimmed, 5);
    await (await other.openLog("a")).append("next");
    same(await entries(store, "a"), [{ seq: 6, record: "next" }]);
  },

  async "starts a log's numbers where it is told to"(store, other) {
    const log = await store.openLog("a");
    await log.appendAll([], { cursor: 1, startAfter: 5 });
    const appends = [log.appendAll(["x"], { startAfter: 1e9 }), log.appendAll(["y"], { startAfter: 7 })];
    same(await Promise.all(appends), [1e9 + 1, 1e9 + 2]);
    same(await (await other.openLog("a")).append("z"), 1e9 + 3);
    same([await records(store, "a"), (await store.stat("a"))?.trimmed], [["x", "y", "z"], 1e9]);
    await rejects(records(store, "a", { after: 2 }), { code: "trimmed" });
  },

  async "deletes a log, fences its writer, and lets the name start again"(store, other) {
    const [old, idle] = [await store.openLog("a"), await store.openLog("b")];
    await old.appendAll([1, 2], { cursor: 2 });
    same([await other.delete("a"), await other.delete("a"), await other.delete("b")], [true, false, true]);
    same(await store.stat("a"), undefined);
    const fresh = await other.openLog("a");
    await rejects(old.append(3), { code: "fenced" });
    await rejects(abortOf(idle.signal), { code: "fenced" });
    same([fresh.cursor, await fresh.append("new")], [undefined, 1]);
    same(await records(store, "a"), ["new"]);
  },

  async "finishes accepted appends on closing, and refuses later ones"(store) {
    const [a, b] = [await store.openLog("a"), await store.openLog("b")];
    same((await Promise.all([a.append(1), a.close(), a.close()]))[0], 1);
    await rejects(a.append(2), { code: "closed" });
    same((await Promise.all([b.append(1), store.close()]))[0], 1);
    await rejects(b.append(2), { code: "closed" });
    await rejects(store.openLog("a"), { code: "closed" });
  },
};
