/** 200 bytes as JSON. */
export function smallRecord(n: number): object {
  return { type: "event", n: 1_000_000 + n, text: "x".repeat(162) };
}

/** Milliseconds for each of `total` appends, made by publishers that each await one before making the next. */
export async function publish(publishers: ((record: object) => Promise<unknown>)[], total: number): Promise<number> {
  const start = performance.now();
  await Promise.all(
    publishers.map(async (append) => {
      for (let n = 0; n < total / publishers.length; n++) await append(smallRecord(n));
    }),
  );
  return (performance.now() - start) / total;
}

export function rates(msEach: Record<string, number>): string {
  return Object.entries(msEach)
    .map(([name, ms]) => `${name} ${Number((1000 / ms).toPrecision(3)).toLocaleString("en")}/s`)
    .join(", ");
}
