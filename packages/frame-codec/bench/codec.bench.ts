// Decoding: about 16 MiB of NDJSON (32 MiB for the one large frame) in 64 KiB chunks. The floor is `JSON.parse` alone, on
// lines that are already strings. The peer and our decoder each read the same Node stream and parse every line.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { race, report } from "@fairlead/bench";
import { createDecoder } from "@fairlead/frame-codec";

const KIB = 1024;
const MIB = KIB * KIB;
const ASCII = 'The tool printed "ok" and went on with the rest of its output, at some length.\n';
const MIXED = 'The tool printed "ok" — déjà vu, 完了 — and went on with the rest of its output.\n';

async function benchDecoding(label: string, frameBytes: number, filler: string, atMost?: number): Promise<void> {
  const text = filler.repeat(Math.max(1, Math.round((frameBytes - 40) / Buffer.byteLength(JSON.stringify(filler)))));
  const count = Math.max(1, Math.floor((16 * MIB) / frameBytes));
  const lines = Array.from({ length: count }, (_, id) =>
    Buffer.from(JSON.stringify({ type: "output", id, text })).toString(),
  );
  const bytes = Buffer.from(`${lines.join("\n")}\n`);
  const chunks = Array.from({ length: Math.ceil(bytes.length / (64 * KIB)) }, (_, n) =>
    bytes.subarray(n * 64 * KIB, (n + 1) * 64 * KIB),
  );

  const counted = (read: (onFrame: (frame: unknown) => void) => unknown) => async (): Promise<void> => {
    let frames = 0;
    await read(() => frames++);
    if (frames !== count) throw new Error(`Decoded ${frames} frames of ${count}`);
  };
  const ms = await race(
    {
      floor: counted((onFrame) => lines.forEach((line) => onFrame(JSON.parse(line)))),
      ours: counted((onFrame) => {
        const decoder = createDecoder({ framing: "ndjson", onFrame });
        return once(Readable.from(chunks).on("data", decoder.push), "end");
      }),
      readline: counted((onFrame) =>
        once(
          createInterface(Readable.from(chunks)).on("line", (line) => onFrame(JSON.parse(line))),
          "close",
        ),
      ),
    },
    { rounds: 11, warmups: 2 },
  );
  report({ work: `Decode ${label}, against JSON.parse`, value: ms.ours / ms.floor, atMost, detail: ms });
  report({ work: "The same, against node:readline", value: ms.ours / ms.readline, atMost: 1 });
}

await benchDecoding("200 B frames", 200, ASCII, 1.5);
await benchDecoding("one 32 MiB frame", 32 * MIB, ASCII, 3);
await benchDecoding("200 B frames, not ASCII", 200, MIXED, 1.5);
