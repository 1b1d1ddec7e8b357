// Against pi-durable with its defaults, which are in-process and unsynced. Ours is sandboxed, and syncs every commit.
// Each sample is a new process and database on the checkout's disk, warmed by ten turns. The model is in this process,
// and parses nothing. A turn is one model call and one tool call with a 4 KiB result, of text that differs from call to
// call. CPU and memory are those of the whole tree of processes, and disk is that of the closed database. Linux only.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { median, race, report } from "@fairlead/bench";
import type { Job, Sample } from "./contenders/sample.ts";
import { startIdleModel } from "./idle-model.ts";

const model = await startIdleModel();

/** Gives a function that reports one measure, divided by `shares`. */
async function compare(work: Partial<Job>, rounds: number, shares: number) {
  const samples: Record<Job["contender"], Sample[]> = { fairlead: [], "pi-durable": [] };
  const take = (contender: Job["contender"]) => async (): Promise<number> => {
    const job: Job = { contender, origin: model.origin, sessions: 1, turns: 10, calls: 1, toolMs: 0, ...work };
    const args = [join(import.meta.dirname, "contenders/sample.ts"), JSON.stringify(job)];
    const sample = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout) as Sample;
    samples[contender].push(sample);
    return sample.ms;
  };
  await race({ fairlead: take("fairlead"), "pi-durable": take("pi-durable") }, { rounds, warmups: 0 });
  return (measure: keyof Sample, name: string, atMost: number): void => {
    const of = (contender: Job["contender"]): number => median(samples[contender].map((one) => one[measure])) / shares;
    const detail = `${of("fairlead").toPrecision(3)} and ${of("pi-durable").toPrecision(3)} ${measure}`;
    report({ work: name, value: of("fairlead") / of("pi-durable"), atMost, detail });
  };
}

const short = await compare({ turns: 200 }, 7, 200);
short("ms", "A turn in a run of 200, against pi-durable", 0.6);
short("cpuMs", "Its CPU time", 0.6);
short("diskBytes", "Its disk", 1);
(await compare({ turns: 1000 }, 3, 1000))("ms", "A turn in a run of 1,000", 0.5);
const many = await compare({ sessions: 64 }, 5, 64);
many("ms", "64 sessions of ten turns at once: time for each", 0.5);
many("megabytes", "Memory for each", 1);
(await compare({ sessions: 64, turns: 90 }, 1, 64))("megabytes", "The same after 90 turns, which fill a window", 1);
(await compare({ calls: 4, toolMs: 100 }, 3, 10))("ms", "Four 100 ms tools in one reply", 1.05);
model.close();
