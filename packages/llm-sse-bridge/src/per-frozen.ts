// Successive requests of a conversation share their items. Those are frozen, so whatever is worked out from one holds.

/** Frozen to any depth. `Object.isFrozen` would say nothing of what a caller's own object holds. */
const frozen = new WeakSet<object>();

export function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null || frozen.has(value)) return;
  for (const child of Array.isArray(value) ? value : Object.values(value)) freeze(child);
  frozen.add(Object.freeze(value));
}

export function isFrozen(value: unknown): value is object {
  return frozen.has(value as object);
}

/** Remembers what `work` gave for a value that `freeze` has frozen. */
export function perFrozen<Value, Result>(work: (value: Value) => Result): (value: Value) => Result {
  const known = new WeakMap<object, Result>();
  return (value) => {
    let result = known.get(value as object);
    if (result !== undefined) return result;
    result = work(value);
    if (isFrozen(value)) known.set(value, result);
    return result;
  };
}
