import type { Store } from "@fairlead/durable-outbox";

/**
 * A store that only the task's present holder can write to. Opening a log fences its last writer, so a process that has
 * lost the task could displace its successor. `prove` rejects for such a process. It is called after opening and before
 * any write, so a successor always opens later. It is also called before opening, which nearly always avoids fencing
 * the successor, and before a log is removed.
 */
export function guardedStore(store: Store, prove: () => Promise<void>): Store {
  return {
    async openLog(name, options) {
      await prove();
      const log = await store.openLog(name, options);
      try {
        await prove();
      } catch (error) {
        await log.close();
        throw error;
      }
      return log;
    },
    read: (name, options) => store.read(name, options),
    stat: (name) => store.stat(name),
    list: (options) => store.list(options),
    delete: (name) => prove().then(() => store.delete(name)),
    publish: (topic, message) => store.publish?.(topic, message),
    close: () => Promise.resolve(),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
