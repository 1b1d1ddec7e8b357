import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { outboundFetch } from "../src/client/outbound-fetch.ts";

/** Both the proxy and a server. The names below are only ever told to it. */
async function setUp() {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    const path = request.url!;
    seen.push(path);
    if (path.endsWith("/moved")) response.writeHead(307, { location: "/echo" }).end();
    else if (path.endsWith("/away")) response.writeHead(307, { location: "http://other.invalid/" }).end();
    else if (path.endsWith("/hang")) response.write("begun");
    else void text(request).then((body) => response.end(body));
  });
  server.on("connect", (_request, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, `http://user:dummy-password@${host}`);
  vi.stubEnv("no_proxy", "unused.invalid");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return { seen, url: `http://${host}`, send: outboundFetch() };
}

describe.skipIf(!process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))("with a proxy", () => {
  test("calls go through it, except to loopback, and a redirect is followed within one origin", async () => {
    const { seen, url, send } = await setUp();
    expect(await (await send("http://provider.invalid/moved", { method: "POST", body: "é" })).text()).toBe("é");
    expect((await send(`${url}/away`)).status).toBe(307);
    expect((await send(`${url}/moved`, { redirect: "manual" })).status).toBe(307);
    expect(seen).toEqual(["http://provider.invalid/moved", "http://provider.invalid/echo", "/away", "/moved"]);
  });

  test("its refusal does not show its password", async () => {
    const error = inspect(await (await setUp()).send("https://provider.invalid/").catch((thrown: unknown) => thrown));
    expect(error).toContain("check HTTPS_PROXY");
    expect(error).not.toContain("dummy-password");
  });

  test("an abort ends a body that is being read", async () => {
    const controller = new AbortController();
    const response = await (await setUp()).send("http://provider.invalid/hang", { signal: controller.signal });
    controller.abort();
    await expect(response.text()).rejects.toThrow(/abort/i);
  });
});
