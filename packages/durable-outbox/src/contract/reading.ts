import { deepStrictEqual as same, ok, rejects } from "node:assert/strict";
import type { ListOptions } from "../store.ts";
import { type Checks, numbers, records } from "./support.ts";

export const READING_CHECKS: Checks = {
  async "reads from a number, up to a limit"(store, other) {
    await (await store.openLog("a")).appendAll(numbers(530));
    same(await records(other, "a"), numbers(530));
    same(await records(other, "a", { after: 3, limit: 520 }), numbers(523).slice(3));
    same(await records(other, "a", { limit: 0 }), []);
    same(await records(other, "a", { after: 530 }), []);
    same(await records(other, "a", { after: 2 ** 50 }), []);
    same(await records(other, "missing"), []);
  },

  async "ends a read that appends as it goes"(store) {
    const log = await store.openLog("a");
    await log.appendAll([1, 2]);
    for await (const { record } of store.read("a")) await log.append(record);
    same(await records(store, "a"), [1, 2, 1, 2]);
  },

  async "follows a log from before it exists"(store, other) {
    const followers = [store, other].map((each) => records(each, "a", { follow: true, limit: 20 }));
    const log = await store.openLog("a");
    for (const n of numbers(20)) await log.append(n);
    same(await Promise.all(followers), [numbers(20), numbers(20)]);
  },

  async "ends a follower on abort, deletion and closing"(store, other) {
    const waiting = async (name: string, signal?: AbortSignal): Promise<{ next: Promise<unknown> }> => {
      await (await store.openLog(name)).append(1);
      const reader = other.read(name, { follow: true, signal })[Symbol.asyncIterator]();
      await reader.next();
      return { next: reader.next() };
    };
    const controller = new AbortController();
    const aborted = await waiting("a", controller.signal);
    controller.abort(new Error("enough"));
    await rejects(aborted.next, { message: "enough" });
    const deleted = await waiting("b");
    await Promise.all([rejects(deleted.next, { code: "not_found" }), store.delete("b")]);
    const closed = await waiting("c");
    await Promise.all([rejects(closed.next, { code: "closed" }), other.close()]);
  },

  async "describes a log"(store, other) {
    await (await store.openLog("a")).appendAll([1, 2], { cursor: "c" });
    const info = await other.stat("a");
    ok(info);
    same([info.name, info.head, info.trimmed, info.cursor], ["a", 2, 0, "c"]);
    ok(Math.abs(info.createdAt - Date.now()) < 3_600_000 && info.updatedAt >= info.createdAt);
    same(await other.list(), [info]);
  },

  async "lists the newest first, by prefix and in pages"(store, other) {
    for (const name of ["run/b", "run0", "run/😀", "RUN/c", "r%", "run/a"]) await store.openLog(name);
    await (await store.openLog("run/b")).append(1);
    const names = async (options: ListOptions): Promise<string[]> =>
      (await other.list(options)).map(({ name }) => name);
    same(await names({ prefix: "run/" }), ["run/a", "run/😀", "run/b"]);
    same(await names({ limit: 2 }), ["run/a", "r%"]);
    same(await names({ prefix: "r%" }), ["r%"]);
    same(await names({ prefix: "run/", limit: 1, before: (await other.stat("run/a"))?.id }), ["run/😀"]);
  },

  async "keeps awkward names apart, and refuses impossible ones"(store, other) {
    const names = ["a", "A", ".", "..", "../a", "a/b", "'; DROP TABLE logs; --", "é", "e\u0301", "x".repeat(512)];
    for (const name of names) await (await store.openLog(name)).append(name);
    for (const name of names) same(await records(other, name), [name]);
    same((await other.list()).map(({ name }) => name).reverse(), names);
    for (const name of ["", "a\0", "\ud800", "x".repeat(513)]) {
      await rejects(store.openLog(name), { code: "invalid_name" });
    }
  },
};
