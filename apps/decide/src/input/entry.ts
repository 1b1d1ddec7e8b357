/** A row as it was read: with its input, or with why it has none. */
export type Entry = { line: number; id?: unknown } & (
  | { input: string; problem?: never }
  | { input?: never; problem: string }
);

/** The positions of the names that mean `wanted`. An exact match wins over ones that differ in case or spacing. */
export function findName(names: readonly string[], wanted: string): number[] {
  const fold = (name: string): string => name.trim().toLowerCase();
  const where = (test: (name: string) => boolean): number[] =>
    names.flatMap((name, index) => (test(name) ? index : []));
  const exact = where((name) => name === wanted);
  return exact.length > 0 ? exact : where((name) => fold(name) === fold(wanted));
}

export function withInput(place: Pick<Entry, "line" | "id">, input: string | undefined, field: string): Entry {
  return input?.trim() ? { ...place, input } : { ...place, problem: `"${field}" is empty` };
}
