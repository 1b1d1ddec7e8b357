import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { expect, onTestFinished, test, vi } from "vitest";
import { openFleet, startWorker } from "../src/index.ts";

test.each([openPostgresStore, openFleet, startWorker].map((open) => [open.name, open] as const))(
  "%s gives up on a silent server when its signal aborts",
  async (_name, open) => {
    await using server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const url = `postgres://user:dummy@127.0.0.1:${(server.address() as AddressInfo).port}/db`;
    const options = { url, store: openMemoryStore(), open: vi.fn() };
    onTestFinished(() => options.store.close());
    await expect(open({ ...options, signal: AbortSignal.abort("early") })).rejects.toBe("early");

    const controller = new AbortController();
    const opening = open({ ...options, signal: controller.signal });
    const [socket] = (await once(server, "connection")) as [Socket];
    controller.abort("late");
    await expect(opening).rejects.toBe("late");
    socket.destroy();
  },
);
