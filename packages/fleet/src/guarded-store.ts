import type { Log, Store } from "@fairlead/durable-outbox";

/**
 * Opening a log fences whoever had it, so a process that has lost its right to a task could displace the one that has it
 * now. `prove` rejects for such a process. It is asked after opening and before writing, so any successor opens later.
 * It is also asked first, which nearly always spares the successor, and before a log is removed.
 */
export function guardedStore(store: Store, prove: () => Promise<void>, onOpen?: (log: Log) => void): Store {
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
      onOpen?.(log);
      return log;
    },
    read: (name, options) => store.read(name, options),
    stat: (name) => store.stat(name),
    list: (options) => store.list(options),
    delete: (name) => prove().then(() => store.delete(name)),
    close: () => Promise.resolve(),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
