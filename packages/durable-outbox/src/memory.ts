import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { type Backend, type LogRow, type Outcome, selectLogs, type Write } from "./core/backend.ts";
import type { Store, StoreLimits } from "./store.ts";

interface MemoryLog {
  row: LogRow;
  token: string;
  records: Map<number, string>;
}

/** A store that lasts as long as its process. */
export function openMemoryStore(limits: StoreLimits = {}): Store {
  return new BackedStore(memoryBackend(), resolveLimits(limits));
}

export function memoryBackend(): Backend {
  const logs = new Map<string, MemoryLog>();
  let lastId = 0;

  function apply({ name, token, records, cursor, trim }: Write): Outcome {
    const log = logs.get(name);
    if (log?.token !== token) return "fenced";
    let { head, trimmed } = log.row;
    for (const text of records) log.records.set(++head, text);
    while (trimmed < trim) log.records.delete(++trimmed);
    log.row = { ...log.row, head, trimmed, cursor: cursor ?? log.row.cursor, updatedAt: Date.now() };
    return "committed";
  }

  return {
    schedule: (commit) => void Promise.resolve().then(commit),
    claim(name, token, create) {
      let log = logs.get(name);
      if (!log && create) {
        const now = Date.now();
        const row = { name, id: ++lastId, head: 0, trimmed: 0, cursor: null, createdAt: now, updatedAt: now };
        log = { row, token, records: new Map() };
        logs.set(name, log);
      }
      if (log) log.token = token;
      return log?.row;
    },
    commit: (writes) => writes.map(apply),
    writers: (names) => new Map(names.map((name) => [name, logs.get(name)?.token ?? ""])),
    page(name, after, limit) {
      const log = logs.get(name);
      if (!log) return undefined;
      const start = Math.max(after, log.row.trimmed);
      const length = Math.min(limit, log.row.head - start);
      return { ...log.row, records: Array.from({ length }, (_, index) => log.records.get(start + index + 1) ?? "") };
    },
    stat: (name) => logs.get(name)?.row,
    list: (options) =>
      selectLogs(
        Array.from(logs.values(), ({ row }) => row),
        options,
      ),
    delete: (name) => logs.delete(name),
    close: () => logs.clear(),
  };
}
