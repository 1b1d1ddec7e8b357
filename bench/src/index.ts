import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";

export { childrenOf, cpuMsOf, machineCpuMs, megabytesOf } from "./process-tree.ts";

/** One timed run. It may return its own figure, in milliseconds, to leave its set-up out. */
export type Contender = () => number | void | Promise<number | void>;

export interface Rounds {
  rounds?: number;
  warmups?: number;
  /** Collects garbage before each sample. V8 then drops some optimised code, which distorts very short calls. Default true. */
  collects?: boolean;
}

/** Median milliseconds of each contender. They take turns, in rotating order, so that drift hits all alike. */
export async function race<Name extends string>(
  contenders: Record<Name, Contender>,
  { rounds = 15, warmups = 3, collects = true }: Rounds = {},
): Promise<Record<Name, number>> {
  const lanes = Object.entries<Contender>(contenders).map(([name, run]) => ({ name, run, samples: [] as number[] }));
  for (let round = 0; round < warmups + rounds; round++) {
    const first = round % lanes.length;
    for (const lane of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      if (collects) globalThis.gc?.();
      const start = performance.now();
      const elapsed = (await lane.run()) ?? performance.now() - start;
      if (round >= warmups) lane.samples.push(elapsed);
    }
  }
  const spreads = lanes.map(({ name, samples }) => `${name} ±${Math.round(100 * spreadOf(samples))}%`);
  console.log(`| *Spread of the next figures' samples* | | | ${spreads.join(", ")} |`);
  return Object.fromEntries(lanes.map(({ name, samples }) => [name, median(samples)])) as Record<Name, number>;
}

/** The median distance from the median, as a share of it. */
function spreadOf(samples: readonly number[]): number {
  const middle = median(samples);
  return median(samples.map((sample) => Math.abs(sample - middle))) / middle;
}

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export interface Figure {
  work: string;
  value: number;
  /** Default "×". */
  unit?: string;
  atMost?: number;
  atLeast?: number;
  /** The raw measurements behind the value: free text, or milliseconds by name. */
  detail?: string | Record<string, number>;
}

/** Prints one row of the results table. A missed target makes the run exit with status 1. */
export function report({ work, value, unit = "×", atMost, atLeast, detail = "" }: Figure): void {
  const isMet = value <= (atMost ?? Number.POSITIVE_INFINITY) && value >= (atLeast ?? Number.NEGATIVE_INFINITY);
  const target = atMost !== undefined ? `≤ ${atMost}${unit}` : atLeast !== undefined ? `≥ ${atLeast}${unit}` : "";
  const raw =
    typeof detail === "string"
      ? detail
      : Object.entries(detail)
          .map(([name, ms]) => `${name} ${round(ms)} ms`)
          .join(", ");
  console.log(`| ${work} | ${round(value)}${unit} | ${target}${isMet ? "" : " **missed**"} | ${raw} |`);
  if (!isMet) process.exitCode = 1;
}

let scratchRoot: string | undefined;

/** A folder on the checkout's disk, since the system's temporary folder may be memory. Removed at exit. */
export function scratchDir(): string {
  const parent = resolve(import.meta.dirname, "../../.toolchain/scratch");
  mkdirSync(parent, { recursive: true });
  if (scratchRoot === undefined) {
    const root = (scratchRoot = mkdtempSync(join(parent, "run-")));
    process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratchRoot, "d"));
}

function round(value: number): number {
  return Number(value.toPrecision(3));
}
