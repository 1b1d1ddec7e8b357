import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { promisify } from "node:util";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { httpUpstream } from "../src/index.ts";
import { ask, KEY, post, rawServer, relay } from "./support.ts";

const api = "openai-chat";
const SSE = { "content-type": "text/event-stream" };
const HI = 'data: {"choices":[{"index":0,"delta":{"content":"hi"}}]}\n\n';
const hello: RequestListener = (_request, response) => response.writeHead(200, SSE).end(`${HI}data: [DONE]\n\n`);

test("a refused connection is worth a retry only if the server has answered before", async () => {
  const { url, server } = await rawServer((request, response) =>
    hello(request, response.setHeader("connection", "close")),
  );
  const [used, unused] = [httpUpstream({ api, baseUrl: url }), httpUpstream({ api, baseUrl: url })];
  await relay(used);
  await promisify(server.close.bind(server))();
  expect((await relay(unused)).error).toMatchObject({ code: "unreachable", retryable: false });
  const { error, response } = await relay(used);
  expect([error.code, error.retryable, response.headers.get("x-should-retry")]).toEqual(["unreachable", true, "true"]);
});

test.each([
  ["the key", { apiKey: "dummy+0123456789/abcdef==" }, "", "dummy+0123456789/abcdef=="],
  ["a query parameter", {}, "?API_KEY=dummy-0123456789", "dummy-0123456789"],
  ["a password", {}, "user:dummy%400123456789@", "dummy@0123456789"],
  ["a user name alone", {}, "dummy-0123456789@", "dummy-0123456789"],
  ["Basic credentials", {}, "user:dummy@", btoa("user:dummy")],
])("%s is masked however an error escapes it", async (_name, options, part, secret) => {
  const escaped = (prefix: string) => secret.replace(/\W/g, (char) => prefix + char.charCodeAt(0).toString(16));
  const said = [secret, escaped("\\u00"), escaped("%"), escaped("%").replace(/%../g, (code) => code.toUpperCase())];
  const { url } = await rawServer((_request, response) => response.writeHead(401).end(`{"error":"${said.join(" ")}"}`));
  const baseUrl = part.endsWith("@") ? url.replace("//", `//${part}`) : url + part;
  const { text } = await relay(httpUpstream({ api, baseUrl, ...options }));
  expect(JSON.parse(text).error).toBe(said.map(() => "[redacted]").join(" "));
});

describe.skipIf(!hasProgram("openssl"))("over TLS", () => {
  async function secure(
    listener: RequestListener,
    { name = "IP:127.0.0.1", isTrusted = true, idleTimeoutMs = 60_000 },
  ) {
    const cwd = tempDir();
    const args =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test";
    execFileSync("openssl", [...args.split(" "), "-addext", `subjectAltName=${name}`], { cwd, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((file) => readFileSync(join(cwd, file), "utf8"));
    const trusted = getCACertificates();
    if (isTrusted) setDefaultCACertificates([cert!]);
    const server = createServer({ key, cert }, listener);
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      setDefaultCACertificates(trusted);
      server.close().closeAllConnections();
    });
    const baseUrl = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return httpUpstream({ api, baseUrl, apiKey: KEY, idleTimeoutMs });
  }

  test("streams share a connection, and a client that leaves closes it", async () => {
    const seen = new Set<string>();
    let [calls, isClosed] = [0, false];
    const upstream = await secure((request, response) => {
      seen.add(`${request.socket.remotePort} ${request.headers.authorization}`);
      if (++calls < 3) return hello(request, response);
      response.on("close", () => (isClosed = true));
    }, {});
    for (let call = 0; call < 2; call++) expect((await relay(upstream)).reply.text).toBe("hi");
    const leaving = new AbortController();
    post(upstream, ask(api), { signal: leaving.signal }).catch(() => {});
    await until(() => calls === 3);
    leaving.abort();
    await until(() => isClosed);
    expect([...seen]).toEqual([expect.stringContaining(KEY)]);
  });

  test("a cut stream and a silent one are errors", async () => {
    const cut = await secure(
      (_request, response) => response.writeHead(200, SSE).write(HI, () => response.destroy()),
      {},
    );
    expect((await relay(cut)).error).toMatchObject({ code: "connection_lost", retryable: true });
    expect((await relay(await secure(() => {}, { idleTimeoutMs: 100 }))).error.code).toBe("timeout");
  });

  test.each([
    [{ isTrusted: false }, "name its CA in NODE_EXTRA_CA_CERTS"],
    [{ name: "DNS:other.invalid" }, "is for another name"],
  ])("a certificate with %j gets no key, and the error has the fix", async (options, words) => {
    let calls = 0;
    const { error } = await relay(await secure((_request, response) => response.end(String(++calls)), options));
    expect([calls, error.retryable, error.message]).toEqual([0, false, expect.stringContaining(words)]);
  });
});
