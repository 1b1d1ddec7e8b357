/** Node 22 warns, while the module loads, that it is experimental. That one warning is dropped. */
export function loadSqlite(): typeof import("node:sqlite") {
  const { emitWarning } = process;
  process.emitWarning = (warning: string | Error, ...rest: unknown[]): void => {
    if (!String(warning).startsWith("SQLite is an experimental"))
      Reflect.apply(emitWarning, process, [warning, ...rest]);
  };
  try {
    const sqlite = process.getBuiltinModule("node:sqlite") as typeof import("node:sqlite") | undefined;
    if (!sqlite)
      throw new Error("This runtime has no node:sqlite: use the latest Node 22 or 24, or a newer Bun or Deno");
    return sqlite;
  } finally {
    process.emitWarning = emitWarning;
  }
}
