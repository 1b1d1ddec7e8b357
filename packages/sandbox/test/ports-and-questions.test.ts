import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { hostProgram } from "@fairlead/internals/host-files";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { beforeEach, describe, expect, test } from "vitest";
import { canIsolate, listen, open, setEnv, sh } from "./helpers.ts";

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) setEnv(name, undefined);
});

async function freePort() {
  const server = createTcpServer();
  const { port } = await listen(server);
  await once(server.close(), "close");
  return port;
}

describe.skipIf(!canIsolate)("a published port", () => {
  test.each(["127.0.0.1", "localhost", "0.0.0.0"])("leads to a server on %s, from the loopback alone", async (host) => {
    const port = await freePort();
    const sandbox = await open({ publish: [port, port] });
    const ask = (address: string) => text(connect(port, address).end("ping"));
    await expect(ask("127.0.0.1")).rejects.toThrow();
    const script = `net.createServer({ allowHalfOpen: true }, (s) => s.pipe(s)).listen(${port}, "${host}", () => console.log())`;
    await once(sandbox.spawn("node", ["-e", script]).stdout, "data");
    expect(await ask("127.0.0.1")).toBe("ping");
    await expect(ask("127.0.0.2")).rejects.toThrow("ECONNREFUSED");

    // A WebSocket stays open, and either end speaks first.
    const lasting = connect(port, "127.0.0.1").on("error", () => {});
    for (const word of ["one", "two"]) {
      lasting.write(word);
      expect(String(await once(lasting, "data"))).toBe(word);
    }
    await sandbox.close({ graceMs: 50 });
    await until(() => lasting.destroyed);
    await expect(ask("127.0.0.1")).rejects.toThrow("ECONNREFUSED");
  });

  test("that is taken, or is granted too, is refused", async () => {
    const { port } = await listen(createTcpServer());
    await expect(open({ publish: [port] })).rejects.toMatchObject({ code: "port_in_use" });
    await expect(open({ publish: [port], allowHosts: [`127.0.0.1:${port}`] })).rejects.toThrow("cannot both");
  });
});

describe.skipIf(!canIsolate || !hasProgram("curl"))("a host with no grant", () => {
  const resolveHost = async () => ["127.0.0.1"];

  test("has a proxy that leaves no listener if the creation is aborted, and works if the abort comes too late", async () => {
    const { port } = await listen(createServer((_request, response) => response.end("hi")));
    const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind.startsWith("TCP")).length;
    const before = sockets();
    for (const delayMs of [1000, 0, 2, 5, 10, 15, 20, 1000, 1000]) {
      const creation = new AbortController();
      const timer = setTimeout(() => creation.abort(), delayMs);
      const sandbox = await open({ resolveHost, approveHost: () => true, signal: creation.signal }).catch((error) => {
        if (!creation.signal.aborted) throw error;
      });
      clearTimeout(timer);
      creation.abort();
      if (sandbox) expect(await sh(sandbox, `curl -s a.test:${port}`)).toBe("hi");
      await sandbox?.close();
    }
    await until(() => sockets() <= before);
  });

  test("has a proxy without perl too", async () => {
    const { port } = await listen(createServer((_request, response) => response.end("hi")));
    const programs = tempDir();
    for (const name of ["bwrap", "nsenter", "sh", "curl"]) symlinkSync(hostProgram(name)!, join(programs, name));
    setEnv("PATH", programs);
    const sandbox = await open({ resolveHost, allowHosts: [`a.test:${port}`, `127.0.0.1:${port}`] });
    expect(await sh(sandbox, `curl -s a.test:${port} 127.0.0.1:${port}`)).toBe("hihi");
  });

  test("is asked about once for each command, and so is a local address behind it", async () => {
    const { port } = await listen(createServer((_request, response) => response.end("hi")));
    const asked: string[] = [];
    const approveHost = ({ host }: { host: string }) => asked.push(host) && host !== "no.test";
    const sandbox = await open({ resolveHost, approveHost: (request) => Boolean(approveHost(request)) });
    const curl = `curl -s a.test:${port}`;
    expect(await sh(sandbox, `${curl} & ${curl} -p & wait; ${curl}`)).toBe("hihihi");
    expect(await sh(sandbox, `curl -s no.test:${port} no.test:${port}; ${curl}`)).toMatch(
      /not granted[^]*not granted[^]*hi$/,
    );
    expect(asked).toEqual(["a.test", "127.0.0.1", "no.test", "a.test", "127.0.0.1"]);
  });

  test("is refused if the hook fails, and the question ends with the command", async () => {
    const signals: AbortSignal[] = [];
    const sandbox = await open({
      resolveHost,
      approveHost({ host }, { signal }) {
        if (host === "fails.test") throw new Error("broken");
        signals.push(signal);
        return new Promise(() => {});
      },
    });
    expect(await sh(sandbox, "curl -s fails.test")).toContain("not granted");
    const child = sandbox.spawn("curl", ["-s", "waits.test"]);
    await until(() => signals.length > 0);
    expect(signals[0]!.aborted).toBe(false);
    await child.stop({ graceMs: 50 });
    await until(() => signals[0]!.aborted);
  });
});
