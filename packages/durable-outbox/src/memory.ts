import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { type Backend, type LogRow, type Outcome, selectLogs, type StoredRow, type Write } from "./core/backend.ts";
import type { Store, StoreLimits } from "./store.ts";

interface MemoryLog {
  row: StoredRow;
  records: Map<number, string>;
}

/** A store that lasts as long as its process. */
export function openMemoryStore(limits: StoreLimits = {}): Store {
  return new BackedStore(memoryBackend(), resolveLimits(limits));
}

export function memoryBackend(): Backend {
  const logs = new Map<string, MemoryLog>();
  let lastId = 0;

  function apply({ name, token, base, records, cursor, trim }: Write): Outcome {
    const log = logs.get(name);
    if (log?.row.writer !== token) return "fenced";
    let [head, trimmed] = [base, log.row.head === 0 ? base : log.row.trimmed];
    for (const text of records) log.records.set(++head, text);
    while (trimmed < trim) log.records.delete(++trimmed);
    log.row = { ...log.row, head, trimmed, cursor: cursor ?? log.row.cursor, updatedAt: Date.now() };
    return "committed";
  }

  return {
    schedule: (commit) => void Promise.resolve().then(commit),
    holder: "",
    claim(name, writer, { create, takeOver }) {
      let log = logs.get(name);
      if (log?.row.writer && !takeOver) return "held";
      if (!log && create) {
        const now = Date.now();
        const row = { name, writer, id: ++lastId, head: 0, trimmed: 0, cursor: null, createdAt: now, updatedAt: now };
        log = { row, records: new Map() };
        logs.set(name, log);
      }
      if (log) log.row.writer = writer;
      return log && withHeld(log.row);
    },
    release(claims) {
      for (const { name, token } of claims) {
        const row = logs.get(name)?.row;
        if (row?.writer === token) row.writer = "";
      }
    },
    commit: (writes) => writes.map(apply),
    writers: (names) => new Map(names.map((name) => [name, logs.get(name)?.row.writer ?? ""])),
    page(name, after, limit) {
      const log = logs.get(name);
      if (!log) return undefined;
      const start = Math.max(after, log.row.trimmed);
      const length = Math.min(limit, log.row.head - start);
      return { ...log.row, records: Array.from({ length }, (_, index) => log.records.get(start + index + 1) ?? "") };
    },
    stat(name) {
      const log = logs.get(name);
      return log && withHeld(log.row);
    },
    list: (options) =>
      selectLogs(
        Array.from(logs.values(), ({ row }) => row),
        options,
      ).map(withHeld),
    delete: (name) => logs.delete(name),
    close: () => logs.clear(),
  };
}

function withHeld(row: StoredRow): LogRow {
  return { ...row, isHeld: row.writer !== "" };
}
