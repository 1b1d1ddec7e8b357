// What a link on the memory store adds to a Unix socket: 200-byte frames echoed one at a time, and in a burst, with
// both ends in this process. The floor is the same transport with no link. They take turns, and medians are compared.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { race, report, scratchDir } from "@fairlead/bench";
import { openLink, openMemoryStore } from "@fairlead/durable-outbox";
import type { Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { publish, rates } from "./workload.ts";

// A socket's path must be short.
process.chdir(scratchDir());

async function echoing(wrap: (socket: Transport) => Promise<Transport>): Promise<(frame: object) => Promise<void>> {
  const server = createServer().listen("socket");
  const dialled = connect("socket");
  const [accepted] = (await once(server, "connection")) as [Socket];
  server.close();
  const [near, far] = [await wrap(streamTransport(dialled)), await wrap(streamTransport(accepted))];
  const waiting: (() => void)[] = [];
  const rest = { onError: console.error, onClose() {} };
  far.start({ onFrame: (frame) => void far.send(frame), ...rest });
  near.start({ onFrame: () => waiting.shift()?.(), ...rest });
  transports.push(near, far);
  return (frame) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      void near.send(frame);
    });
}

const transports: Transport[] = [];
const bare = await echoing(async (socket) => socket);
const linked = await echoing(async (socket) => {
  const link = await openLink({ store: openMemoryStore(), name: "link" });
  link.attach(socket);
  return link;
});

for (const inFlight of [1, 64]) {
  const run = (echo: typeof bare): Promise<number> => publish(Array<typeof bare>(inFlight).fill(echo), 1920);
  const times = await race({ link: () => run(linked), bare: () => run(bare) }, { rounds: 7 });
  report({
    work: `Echo through a link, ${inFlight} in flight, against the bare socket (time)`,
    value: times.link / times.bare,
    detail: rates(times),
  });
}
for (const transport of transports) transport.destroy();
