// The followers, in a process of their own. It tells its parent when all have an event, and fails on a gap or a repeat.
import { get, type IncomingMessage } from "node:http";

export type Order = { url: string; followers: number; after: number } | { awaited: number } | { leave: true };

let responses: IncomingMessage[] = [];
let reached: number[] = [];
let awaited = Number.POSITIVE_INFINITY;
let behind = 0;

async function connect(url: string, index: number): Promise<void> {
  const headers = { "last-event-id": String(reached[index]) };
  const response = await new Promise<IncomingMessage>((resolve) => get(url, { headers, agent: false }, resolve));
  if (response.statusCode !== 200) throw new Error(`The server answered ${response.statusCode}`);
  responses.push(response);
  let rest = "";
  response.setEncoding("latin1").on("error", () => {});
  response.on("data", (text: string) => {
    const frames = (rest + text).split("\n\n");
    rest = frames.pop() ?? "";
    for (const frame of frames) {
      if (!frame.startsWith("id: ")) continue;
      const seq = Number.parseInt(frame.slice(4, 16), 10);
      if (seq !== (reached[index] ?? 0) + 1) throw new Error(`Event ${seq} came after ${reached[index]}`);
      reached[index] = seq;
      if (seq === awaited && --behind === 0) process.send?.("done");
    }
  });
}

async function obey(order: Order): Promise<void> {
  if ("awaited" in order) {
    awaited = order.awaited;
    behind = reached.filter((seq) => seq < awaited).length;
    if (behind > 0) return;
  } else if ("url" in order) {
    reached = Array.from({ length: order.followers }, () => order.after);
    for (const index of reached.keys()) await connect(order.url, index);
  } else {
    for (const response of responses) response.destroy();
    responses = [];
  }
  process.send?.("done");
}

process.on("message", (order: Order) => void obey(order));
