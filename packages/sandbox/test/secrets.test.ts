import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { hasProgram, tempDir } from "@fairlead/testkit";
import * as fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { createSandbox, type SandboxOptions } from "../src/index.ts";
import { readCredentials } from "../src/network/credentials.ts";
import { Swap } from "../src/network/swap.ts";
import { withDefaultLabels } from "../src/notices.ts";
import { canIsolate, listen, open, put, scratchHome, serveFolder, setEnv, setUp, sh } from "./helpers.ts";
import { PROJECTS, searchPath } from "./projects.ts";

const REAL = "dummy-Re4l/v+alue$&";
const resolveHost = async () => ["127.0.0.1"];
const credentialOf = (value: string) =>
  readCredentials([{ name: "TOKEN", hosts: [] }], { env: { TOKEN: value } }, withDefaultLabels());
const { standIn } = credentialOf(REAL)[0]!;

beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/_proxy$|^(npm_config|pip|uv)_|^XDG_|SSL|_CA_/i.test(name)) setEnv(name, undefined);
  setEnv("TOKEN", REAL);
  scratchHome();
});

/** A server that the user trusts, as a.test, b.test and this machine. */
async function secureServer(listener: RequestListener, equip = (server: Server) => server) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(tempDir(), name)) as [string, string];
  const names = "subjectAltName=DNS:a.test,DNS:b.test,DNS:localhost,IP:127.0.0.1";
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a.test".split(" ");
  execFileSync("openssl", [...request, "-addext", names, "-keyout", key, "-out", cert], { stdio: "pipe" });
  setEnv("SSL_CERT_FILE", cert);
  return (await listen(equip(createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, listener)))).port;
}

const named = (port: number, more: SandboxOptions = {}): SandboxOptions => ({
  isolation: "required",
  secrets: [`TOKEN=a.test:${port}`],
  allowHosts: [`127.0.0.1:${port}`, `b.test:${port}`],
  resolveHost,
  ...more,
});

function echo(seen: IncomingMessage[]): RequestListener {
  return (request, response) => {
    seen.push(request);
    const said = `${request.headers.authorization} ${request.url}\n`;
    if (request.url === "/zipped") return void response.setHeader("content-encoding", "gzip").end(gzipSync(said));
    if (request.url === "/odd") return void response.setHeader("content-encoding", "odd").end(said);
    if (request.url === "/cut") return void response.write("part", () => response.destroy());
    void text(request).then((body) => response.setHeader("x-said", said.trim()).end(said + body));
  };
}

describe.skipIf(!canIsolate || !["curl", "openssl"].every(hasProgram))("a secret", () => {
  test.each(["https", "http"])("over %s, reaches its host alone, and comes back as the stand-in", async (scheme) => {
    const seen: IncomingMessage[] = [];
    const port = scheme === "https" ? await secureServer(echo(seen)) : (await listen(createServer(echo(seen)))).port;
    const sandbox = await open(named(port));
    const curl = (args: string, host = "a.test") =>
      sh(sandbox, `curl -sS ${args.replace("URL", `${scheme}://${host}:${port}`)}`);
    const bearer = '-H "Authorization: Bearer $TOKEN"';

    const reply = await curl(`-i ${bearer} -H 'Host: b.test' -r 0-9 "URL/?key=$TOKEN" -d "$TOKEN"`);
    expect(reply).toContain(`x-said: Bearer ${standIn} /?key=${standIn}`);
    expect(reply).toContain(`\r\n\r\nBearer ${standIn} /?key=${standIn}\n${standIn}`);
    expect(seen[0]).toMatchObject({
      url: `/?key=${encodeURIComponent(REAL)}`,
      headers: { authorization: `Bearer ${REAL}`, host: `a.test:${port}` },
    });
    expect(seen[0]!.headers.range).toBeUndefined();
    expect(await curl('-u "me:$TOKEN" URL/')).toBe(`Basic ${btoa(`me:${standIn}`)} /`);
    expect(seen[1]!.headers.authorization).toBe(`Basic ${btoa(`me:${REAL}`)}`);
    expect(await curl(`--compressed ${bearer} URL/zipped`)).toBe(`Bearer ${standIn} /zipped`);
    expect(await curl(`${bearer} URL/odd`)).toContain("cannot be masked");
    expect(await curl("URL/cut >/dev/null 2>&1 || echo failed")).toBe("failed");
    expect(await sh(sandbox, `seq 500000 | curl -sS -T - ${scheme}://a.test:${port}/ | tail -1`)).toBe("500000");

    for (const other of ["b.test", "127.0.0.1"]) {
      await curl(`${bearer} URL/other`, other);
      expect(seen.at(-1)).toMatchObject({ url: "/other", headers: { authorization: `Bearer ${standIn}` } });
      seen.length = 0;
    }
    const search = "env; cat /proc/*/environ /proc/*/cmdline; grep -rsh -e Re4l -e 'PRIVATE KEY' ~ /tmp";
    expect(await sh(sandbox, search)).not.toMatch(/Re4l\/|PRIVATE KEY-/);
  });

  test.each(["localhost", "127.0.0.1"])("reaches a server on this machine as %s", async (host) => {
    const seen: IncomingMessage[] = [];
    const ports = { https: await secureServer(echo(seen)), http: (await listen(createServer(echo(seen)))).port };
    const sandbox = await open({ secrets: [`TOKEN=${host}:${ports.https},${host}:${ports.http}`] });
    for (const [scheme, port] of Object.entries(ports))
      expect(await sh(sandbox, `curl -sS -H "Authorization: $TOKEN" ${scheme}://${host}:${port}`)).toBe(`${standIn} /`);
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([REAL, REAL]);
  });

  test.each(["wss", "ws"])("opens a WebSocket over %s, whose messages are masked", async (scheme) => {
    const seen: unknown[] = [];
    const equip = (server: Server) => {
      const verifyClient = ({ req }: { req: IncomingMessage }) => req.url !== "/wrong";
      new WebSocketServer({ server, verifyClient, perMessageDeflate: true }).on("connection", (socket, { url }) => {
        seen.push(url, socket.protocol);
        socket.send(REAL.slice(0, 5), { fin: false });
        socket.send(`${REAL.slice(5)} é d`);
        socket.on("message", (bytes: Buffer) => {
          socket.send(Buffer.concat([Buffer.of(255), bytes]));
          socket.close(4000, REAL);
        });
      });
      return server;
    };
    const port =
      scheme === "wss" ? await secureServer(echo([]), equip) : (await listen(equip(createServer(echo([]))))).port;
    const sandbox = await open({ secrets: [`TOKEN=127.0.0.1:${port}`] });
    const client = `const socket = new WebSocket("${scheme}://127.0.0.1:${port}/" + process.argv[1], ["chat"]);
      socket.onmessage = ({ data }) => data.size ? console.log(data.size) : (console.log(data), socket.send("x".repeat(1e6)));
      socket.onclose = ({ code, reason }) => console.log(socket.protocol, code, reason);
      socket.onerror = () => (console.log("refused"), process.exit())`;
    const talk = (path: string) => sh(sandbox, `node --no-warnings -e '${client}' ${path}`);
    expect(await talk("?key=$TOKEN")).toBe(`${standIn} é d\n1000001\nchat 4000 ${standIn}`);
    expect(seen).toEqual([`/?key=${encodeURIComponent(REAL)}`, "chat"]);
    expect(await talk("wrong")).toBe("refused");
    const other = `curl -sS -H 'Connection: Upgrade' -H 'Upgrade: h2c' -H "Authorization: $TOKEN"`;
    expect(await sh(sandbox, `${other} ${scheme.replace("ws", "http")}://127.0.0.1:${port}`)).toBe(`${standIn} /`);
  });

  test("is not sent to a server that the user does not trust, nor in the clear through a proxy of the user's", async () => {
    const seen: IncomingMessage[] = [];
    const port = await secureServer(echo(seen));
    const usersProxy = createServer(echo(seen)).on("connect", (_request, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    const url = `http://127.0.0.1:${(await listen(usersProxy)).port}`;
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) setEnv(name, url);
    const sandbox = await open({ secrets: ["TOKEN=a.test,c.test"], resolveHost: async () => [] });
    const curl = (target: string) => sh(sandbox, `curl -sS -H "Authorization: $TOKEN" ${target}`);
    expect(await curl("https://c.test")).toMatch(/could not ask c.test: .*altnames/);
    for (const target of ["https://a.test", "http://a.test", "http://a.test:443"]) await curl(target);
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([REAL, standIn, standIn]);
  });

  test("is masked in a file of the workspace too", async () => {
    const { call, at } = await setUp({ isolation: "required", secrets: ["PLAIN=a.test"], env: { PLAIN: REAL } });
    put(at(".env"), REAL);
    expect((await call("bash", { command: "cat .env; echo; echo $PLAIN" })).content).toMatch(
      /^\[secret \$PLAIN\]\nfairlead_/,
    );
  });

  const PATH = searchPath({ installedIn: "builders/conda" });
  const hasGh = PATH.split(":").some((folder) => hasProgram(join(folder, "gh")));
  test.skipIf(!hasGh || !["git", "npm", "python3", "java"].every(hasProgram))(
    "works with git push, gh, a private npm registry, Python and Java",
    async () => {
      const [site, { home, workspace }] = [tempDir(), scratchHome()];
      execFileSync("git", ["init", "-q", "--bare", join(site, "repo.git")]);
      const accepted = [`Basic ${btoa(`x-access-token:${REAL}`)}`, `Bearer ${REAL}`, `token ${REAL}`];
      const port = await secureServer((request, response) => {
        if (!accepted.includes(request.headers.authorization ?? ""))
          return void response.writeHead(401, { "www-authenticate": 'Basic realm="a"' }).end();
        if (!request.url!.startsWith("/repo.git")) return serveFolder(site)(request, response);
        const [PATH_INFO, QUERY_STRING] = request.url!.split("?");
        const cgi = {
          PATH_INFO,
          QUERY_STRING,
          REQUEST_METHOD: request.method,
          CONTENT_TYPE: request.headers["content-type"],
        };
        const env = { ...cgi, PATH, GIT_PROJECT_ROOT: site, GIT_HTTP_EXPORT_ALL: "1", REMOTE_USER: "me" };
        const backend = spawn("git", ["http-backend"], { env });
        request.pipe(backend.stdin);
        void buffer(backend.stdout).then((output) => {
          const end = output.indexOf("\r\n\r\n");
          response
            .setHeader("content-type", /Content-Type: (.*)/.exec(output.toString())![1]!)
            .end(output.subarray(end + 4));
        });
      });
      const url = `https://a.test:${port}`;
      PROJECTS.npm!.publish(site, url, "first");
      put(join(site, "user"), '{"login":"me"}');
      put(
        join(home, ".npmrc"),
        `registry=${url}\n//a.test:${port}/:_authToken=\${TOKEN}\n//b.test/:_authToken=dummy-other`,
      );
      put(join(workspace, "package.json"), "{}");
      put(
        join(workspace, "Get.java"),
        `class Get { public static void main(String[] a) throws Exception { var c = new java.net.URL(a[0]).openConnection();
        c.setRequestProperty("Authorization", "token " + System.getenv("TOKEN")); c.getInputStream().transferTo(System.out); } }`,
      );
      setEnv("PATH", PATH);
      const sandbox = await open(named(port, { workspace }));
      const python = `import os, urllib.request as r; print(r.urlopen(r.Request("${url}/user", headers={"Authorization": "token " + os.environ["TOKEN"]})).read())`;
      const commands = {
        "[new branch]": `git init -q /tmp/r; cd /tmp/r; git -c user.name=T -c user.email=t@a.test commit -q --allow-empty -m pushed; git push ${url}/repo.git HEAD:refs/heads/new`,
        "added 1 package": "npm install --no-audit --no-update-notifier first",
        '"login":"me"': `GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1 GH_TOKEN=$TOKEN GH_ENTERPRISE_TOKEN=$TOKEN gh api ${url}/user`,
        "b'{": `python3 -c '${python}'`,
        '"me"': `java -XX:TieredStopAtLevel=1 Get.java ${url}/user`,
      };
      for (const [expected, command] of Object.entries(commands))
        expect(await sh(sandbox, command)).toContain(expected);
      expect(execFileSync("git", ["-C", join(site, "repo.git"), "log", "--format=%s", "new"]).toString()).toBe(
        "pushed\n",
      );
      expect(await sh(sandbox, "cat ~/.npmrc")).not.toContain("dummy");
    },
  );
});

test.each<[SandboxOptions, string]>([
  [{ secrets: ["TOKEN"] }, "as NAME=HOST"],
  [{ secrets: ["OTHER=ghp_dummyValue"] }, "as NAME=HOST"],
  [{ secrets: ["TOKEN=https://a.test/"] }, "as NAME=HOST"],
  [{ secrets: ["UNSET=a.test"] }, "is not set"],
  [{ secrets: ["TOKEN=a.test"], env: { TOKEN: "dummy\nlines" } }, "one line"],
  [{ secrets: ["TOKEN=a.test"], passEnv: ["TOKEN"] }, "would give commands the value"],
  [{ secrets: ["TOKEN=a.test"], network: true }, "needs the sandbox's proxy"],
])("%j is refused", async (options, words) => {
  const refusal = await createSandbox(options).then(() => "opened", String);
  expect(refusal).toContain(words);
  expect(refusal).not.toContain("dummy");
});

test("without isolation, a secret is refused", async () => {
  await expect(createSandbox({ isolation: "off", secrets: ["TOKEN=a.test"] })).rejects.toThrow("could read the value");
});

test("a reply is masked alike wherever it is split, and is otherwise unchanged", async () => {
  const piece = fc.oneof(fc.constantFrom(REAL, REAL.slice(0, 9), encodeURIComponent(REAL), "\xff\0"), fc.string());
  const property = fc.asyncProperty(fc.array(piece), fc.integer({ min: 1, max: 30 }), async (pieces, size) => {
    const whole = pieces.join("");
    const chunks = (whole.match(new RegExp(`[^]{1,${size}}`, "g")) ?? []).map((part) => Buffer.from(part, "latin1"));
    const masked = await buffer(Readable.from(chunks).pipe(new Swap([], credentialOf(REAL)).maskStream()));
    expect(masked.toString("latin1")).toBe(
      whole.replaceAll(REAL, standIn).replaceAll(encodeURIComponent(REAL), standIn),
    );
  });
  await fc.assert(property, { numRuns: 200 });
  for (const user of ["a:", "ab:", "abc:"])
    expect(atob(new Swap([], credentialOf(REAL)).mask(btoa(user + REAL)))).not.toContain("Re4l");
});

test.each([
  ["a redirect to a login page", "dummy-Re4l%252Fv%252Balue%2524%2526"],
  ["Python's quote", "dummy-Re4l/v%2Balue%24%26"],
  ["lower-case escapes", "dummy-Re4l%2fv%2balue%24%26"],
  ["an error page", "dummy-Re4l/v+alue$&amp;"],
  ["Go's JSON", "dummy-Re4l/v+alue$\\u0026"],
  [".NET's JSON", "dummy-Re4l/v\\u002Balue$\\u0026"],
])("a value is masked as %s spells it", (_name, echoed) => {
  expect(new Swap([], credentialOf(REAL)).mask(`<${echoed}>`)).toBe(`<${standIn}>`);
});
