import { execFileSync } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { beforeEach, describe, expect, test } from "vitest";
import type { SandboxEvent, SandboxOptions } from "../src/index.ts";
import { canIsolate, listen, open, put, scratchHome, serveFolder, setEnv, setUp, sh } from "./helpers.ts";

// Every server is on loopback, and every name is resolved here.
const resolveHost = async (host: string) => (host.startsWith("unknown.") ? [] : ["127.0.0.1"]);
const labels = { allowHosts: "--allow-host" };
const narrow = (...allowHosts: string[]): SandboxOptions => ({
  isolation: "required",
  allowHosts,
  resolveHost,
  labels,
});

// The machine's own proxy and registries must play no part.
beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/_proxy$|^(npm_config|pip|uv)_|^XDG_CONFIG|SSL|_CA_/i.test(name)) setEnv(name, undefined);
});

describe.skipIf(!canIsolate || !hasProgram("curl"))("a narrow network", () => {
  test("a granted name is reached, and each refusal is an event and a note that name the flag", async () => {
    const granted = await listen(createServer(({ headers }, response) => response.end(`${headers.host}\n`)));
    const other = await listen(createServer());
    const [port, events] = [granted.port, [] as SandboxEvent[]];
    const { call } = await setUp({
      ...narrow(`*.a.test:${port}`, `127.0.0.1:${port}`, `b.test:${other.port}`),
      onEvent: (event) => events.push(event),
    });
    const curl = async (args: string) => (await call("bash", { command: `curl -sS ${args}` })).content;
    for (const tunnel of ["", "-p"]) expect(await curl(`${tunnel} x.a.test:${port}`)).toBe(`x.a.test:${port}\n`);
    expect(await curl(`-d body x.a.test:${port} y.a.test:${port}`)).toBe(`x.a.test:${port}\ny.a.test:${port}\n`);
    expect(await curl(`x.a.test:${port} y.a.test:${port}`)).toBe(`x.a.test:${port}\ny.a.test:${port}\n`);
    expect(await curl(`unknown.a.test:${port}`)).toContain("could not resolve unknown.a.test");
    expect(events).toEqual([]);

    expect(await curl("https://c.test")).toContain("give --allow-host c.test:443]");
    expect(await curl(`x.a.test:${other.port}`)).toContain("not granted");
    expect(await curl(`-p b.test:${other.port}`)).toContain(`give --allow-host 127.0.0.1:${other.port}]`);
    expect(await curl(`--noproxy '' 127.0.0.1:${other.port}`)).toContain("not granted");
    expect(await curl(`127.0.0.1:${other.port}`)).toContain("Exit code 7");
    expect(events.map(({ type, host }) => `${type} ${host}`)).toEqual(
      ["c.test", "x.a.test", "b.test", "127.0.0.1"].map((host) => `host_refused ${host}`),
    );
    expect(other.sockets.size).toBe(0);
  });

  test("a granted loopback port carries any protocol, with a half close", async () => {
    const echo = await listen(createTcpServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket)));
    const script = `process.stdin.pipe(net.connect(${echo.port}, "127.0.0.1")).pipe(process.stdout)`;
    const sandbox = await open(narrow(`127.0.0.1:${echo.port}`, `127.0.0.1:${echo.port}`));
    expect(await sh(sandbox, `seq 200000 | node -e '${script}' | tail -1`)).toBe("200000");
  });

  test("a slow reader gets every byte, and a far end that fails is not taken for a clean end", async () => {
    const content = randomBytes(24 * 2 ** 20);
    const { port } = await listen(
      createServer(({ url }, response) =>
        url === "/" ? response.end(content) : response.write("part", () => response.socket!.resetAndDestroy()),
      ),
    );
    const closed = createServer();
    const dead = await listen(closed);
    const sandbox = await open(narrow(...[port, dead.port].flatMap((at) => [`a.test:${at}`, `127.0.0.1:${at}`])));
    closed.close();
    expect(await sh(sandbox, `curl -sSp a.test:${dead.port}`)).toContain("502");
    for (const way of ["127.0.0.1", "a.test", "-p a.test"]) {
      const digest = await sh(sandbox, `curl -s ${way}:${port} | (sleep 0.2; sha256sum)`);
      expect(digest).toContain(hash("sha256", content));
    }
    for (const way of ["127.0.0.1", "a.test", "-p a.test"])
      expect(await sh(sandbox, `curl -s ${way}:${port}/cut >/dev/null || echo failed`)).toBe("failed");
  });

  test("closing drops every connection and descriptor", async () => {
    const silent = await listen(createTcpServer({ allowHalfOpen: true }, (socket) => socket.resume()));
    const options = narrow(`a.test:${silent.port}`, `127.0.0.1:${silent.port}`);
    await (await open(options)).close();
    const before = readdirSync("/proc/self/fd").length;
    const sandbox = await open(options);
    for (const args of [["127.0.0.1"], ["a.test"], ["a.test", "-p"]])
      sandbox.spawn("curl", [`${args[0]}:${silent.port}`, ...args.slice(1)], { stdio: ["ignore", "ignore", "ignore"] });
    await until(() => silent.sockets.size === 3);
    await sandbox.close();
    await until(() => readdirSync("/proc/self/fd").length <= before + silent.sockets.size);
  });

  test("the user's own proxy is used, with a password that stays on the host", async () => {
    const seen: string[] = [];
    const proxy = createServer(({ url, headers }, response) => {
      seen.push(`${url} ${headers["proxy-authorization"]}`);
      response.end("plain ");
    }).on("connect", ({ url }, socket) => {
      seen.push(url!);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\ntunnelled"));
    });
    const { port } = await listen(proxy);
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) setEnv(name, `http://me:dummy-secret@127.0.0.1:${port}`);
    const sandbox = await open(narrow("unknown.test", "local.test"));
    expect(await sh(sandbox, "curl -s unknown.test; curl -sp unknown.test; env | grep dummy")).toBe("plain tunnelled");
    expect(await sh(sandbox, "curl -s other.test local.test")).toMatch(/not granted[^]*resolves to 127.0.0.1/);
    expect(seen).toEqual([`http://unknown.test/ Basic ${btoa("me:dummy-secret")}`, "unknown.test:80"]);
  });

  test.skipIf(!["openssl", "npm", "git", "pip"].every(hasProgram))(
    "npm, pip and git work over TLS, with the user's registries and without their tokens",
    async () => {
      const [site, certificate] = [tempDir(), join(tempDir(), "cert.pem")];
      const run = (script: string) => execFileSync("sh", ["-ec", script], { cwd: site, stdio: "pipe" });
      run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a.test \
        -addext subjectAltName=DNS:a.test -keyout key.pem -out ${certificate}`);
      const tls = { key: readFileSync(join(site, "key.pem")), cert: readFileSync(certificate) };
      const { port } = await listen(createTlsServer(tls, serveFolder(site)));
      const [url, secretUrl] = ["", "me:dummy-secret@"].map((user) => `https://${user}a.test:${port}`);
      put(join(site, "package/package.json"), '{"name":"pad","version":"1.0.0"}');
      const version = { name: "pad", version: "1.0.0", dist: { tarball: `${url}/pad.tgz` } };
      put(join(site, "pad"), JSON.stringify({ "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }));
      put(join(site, "simple/six/index.html"), '<a href="six-9.9-py3-none-any.whl">six-9.9-py3-none-any.whl</a>');
      run(`tar czf pad.tgz package; git init -q repo; cd repo
        git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m cloned; git update-server-info`);

      const { home, workspace } = scratchHome();
      put(join(home, ".npmrc"), `registry=${secretUrl}\ncafile=${certificate}\n//a.test/:_authToken=dummy-secret\n`);
      const pip = `[global]\nindex-url = ${secretUrl}/simple\nextra-index-url =\n  ${secretUrl}/more?key=dummy-secret\n`;
      setEnv("PIP_CONFIG_FILE", put(join(home, "pip.conf"), `${pip}cert = ${certificate}\n`));
      setEnv("CURL_CA_BUNDLE", certificate);
      put(join(workspace, "package.json"), "{}");
      const sandbox = await open({ workspace, ...narrow(`a.test:${port}`, `127.0.0.1:${port}`) });
      const outputs = await Promise.all(
        [
          "npm install --no-audit --no-update-notifier pad",
          "pip --disable-pip-version-check index versions six",
          `git -c http.sslCAInfo=${certificate} clone -q ${url}/repo/.git /tmp/c; git -C /tmp/c log --format=%s`,
        ].map((command) => sh(sandbox, command)),
      );
      expect(outputs).toEqual(["added 1 package", "six (9.9)", "cloned"].map((text) => expect.stringContaining(text)));
      expect(await sh(sandbox, "env | grep dummy-secret; grep -rs dummy-secret ~")).toBe("");
    },
  );
});

test.skipIf(!canIsolate || !hasProgram("npm"))("with no network, npm gives up at once and is told why", async () => {
  const { call, at } = await setUp({ isolation: "required", labels });
  put(at("package.json"), "{}");
  // With its usual retries, npm would outlast the test.
  const { content } = await call("bash", { command: "npm install --registry http://registry.invalid pad | tail" });
  expect(content).toMatch(/\[The network is off in this sandbox.*--allow-host/);
});
