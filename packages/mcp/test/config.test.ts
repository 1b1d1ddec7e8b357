import { homedir } from "node:os";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseMcpConfig } from "../src/client.ts";
import { parseJsonc } from "../src/client/jsonc.ts";
import { withLocalNames } from "../src/client/names.ts";

const parse = (mcpServers: unknown) => parseMcpConfig(JSON.stringify({ mcpServers }), { env: { KEY: "s3cret" } });

test("reads both kinds of server, fills in variables and ignores other clients' fields", () => {
  expect(
    parse({
      a: { command: "x", args: ["${NONE:-plain}", "$KEY"], env: { K: "${KEY}", PORT: 80 }, autoApprove: [] },
      b: { type: "streamable-http", url: "http://127.0.0.1/mcp", headers: { Authorization: "Bearer ${env:KEY}" } },
      c: { command: "${NONE}", disabled: true },
    }),
  ).toEqual({
    a: { command: "x", args: ["plain", "$KEY"], env: { K: "s3cret", PORT: "80" } },
    b: { type: "http", url: "http://127.0.0.1/mcp", headers: { Authorization: "Bearer s3cret" } },
  });
});

test.each([
  [undefined, "at mcpServers:"],
  [{ a: {} }, "mcpServers.a.command"],
  [{ a: { command: "x", args: "s3cret" } }, "mcpServers.a.args"],
  [{ a: { command: "${NONE}" } }, "the variable NONE is not set"],
  [{ a: { url: "ftp://s3cret" } }, "an http or https URL"],
  [{ a: { url: "http://me:s3cret@127.0.0.1" } }, 'put credentials in "headers"'],
  [{ a: { url: "http://127.0.0.1", headers: { a: "s3cret\nb" } } }, "one line"],
  [{ a: { type: "ws", url: "http://127.0.0.1" } }, '"stdio", "http" or "sse"'],
])("names the fault in %j, and quotes no value", (servers, words) => {
  expect(() => parse(servers)).toThrow(words);
  expect(() => parse(servers)).not.toThrow("s3cret");
});

test("does not quote broken JSON", () => {
  expect(() => parseMcpConfig('{"a": s3cret}')).toThrow(/^The MCP configuration is not JSON(, at [\w ]+)?$/);
});

test("local names are valid, distinct and independent of order", async () => {
  const word = fc.string({ unit: fc.constantFrom("a", "_", "-", "1", "é", "long".repeat(8)), maxLength: 3 });
  const entries = fc.uniqueArray(fc.record({ server: word, tool: word }), {
    selector: (entry) => JSON.stringify(entry),
  });
  await fc.assert(
    fc.property(entries, (list) => {
      const named = withLocalNames(list);
      for (const { name } of named) expect(name).toMatch(/^[A-Za-z]\w{0,63}$/);
      expect(new Set(named.map(({ name }) => name)).size).toBe(list.length);
      expect(withLocalNames(list.toReversed()).toReversed()).toEqual(named);
    }),
  );
});

test("reads the files of VS Code, Cursor, Copilot, Gemini and Windsurf, and skips only a bad entry", () => {
  const text = `\uFEFF// The team's servers
    { "inputs": [{ "id": "api-key", "password": true }, { "id": "region", "default": "eu" }],
      "servers": {
        "files": { "type": "stdio", "command": "~/bin/x", "envFile": "\${workspaceFolder}/.env", /* "disabled": true */
          "args": ["\${workspaceFolderBasename}\${/}\${input:region}", 8080, "\${1%.*}"],
          "env": { "A": "\${input:api-key}", "B": "$KEY", "C": "pa$KEY", "ID": 12345678901234567891, "V": 1.10 }, },
        "unset": { "command": "x", "env": { "A": "\${input:other}" } },
        "editor": { "command": "\${config:python.path}" },
        "limited": { "command": "x", "sandboxEnabled": true },
        "none": null,
        "both": { "command": "x", "url": "http://a.test" },
        "cline": { "url": "http://d.test", "transportType": "SSE " },
      },
      "mcpServers": {
        "copilot": { "type": "streamableHttp", "url": "http://a.test//", "headers": { "A": "Bearer $KEY" }, "tools": ["*"] },
        "gemini": { "httpUrl": "http://b.test" }, "windsurf": { "serverUrl": "http://c.test" } } }`;
  const skipped: string[] = [];
  const onSkipped = (_name: string, message: string) => void skipped.push(message.replace(/.* wrong at /, ""));
  const env = { KEY: "k", API_KEY: "typed" };
  expect(parseMcpConfig(text, { env, workspaceFolder: "/my/app", onSkipped })).toEqual({
    files: {
      command: `${homedir()}/bin/x`,
      envFile: "/my/app/.env",
      args: ["app/eu", "8080", "${1%.*}"],
      env: { A: "typed", B: "k", C: "pa$KEY", ID: "12345678901234567891", V: "1.10" },
    },
    copilot: { type: "http", url: "http://a.test//", headers: { A: "Bearer k" } },
    cline: { type: "sse", url: "http://d.test" },
    gemini: { type: "http", url: "http://b.test" },
    windsurf: { type: "http", url: "http://c.test" },
  });
  expect(skipped).toEqual(
    [
      "unset.env.A: the variable OTHER is not set",
      "editor.command: only an editor",
      "limited.sandboxEnabled",
      "none",
      "both: it has a command and a URL",
    ].map((words) => expect.stringContaining(`servers.${words}`)),
  );
});

const LOCAL = { type: "local", command: ["x"] };
test.each<[string, object, object, string[]]>([
  [
    "VS Code",
    {
      "editor.tabSize": 2,
      mcp: { inputs: [{ id: "b", default: "c" }], servers: { a: { command: "x", args: ["${input:b}", "{env:KEY}"] } } },
    },
    { a: { command: "x", args: ["c", "{env:KEY}"] } },
    [],
  ],
  [
    "Zed",
    {
      vim_mode: true,
      agent: { profiles: { ask: { context_servers: { limited: { tools: { drop: false } } } } } },
      context_servers: {
        a: { source: "custom", command: "x", args: ["y"] },
        older: { command: { path: "x", args: ["y"], env: { A: "b" } }, settings: {} },
        far: { url: "http://a.test" },
        extension: { source: "extension", settings: {} },
        limited: { command: "x" },
      },
    },
    {
      a: { command: "x", args: ["y"] },
      older: { command: "x", args: ["y"], env: { A: "b" } },
      far: { type: "http", url: "http://a.test" },
    },
    ["context_servers.extension: only an extension", 'context_servers.limited: "agent"'],
  ],
  [
    "OpenCode",
    {
      model: "a/b",
      tools: { "lim*": false },
      permission: { bash: { "*": "ask", "git push": "deny" }, denied_drop: "deny" },
      mcp: {
        git: { type: "local", command: ["x", "{env:KEY}"], environment: { A: "{env:KEY}" }, enabled: true },
        servers: { type: "remote", url: "http://a.test", headers: { A: "Bearer {env:KEY}" }, oauth: false },
        off: { enabled: false },
        file: { ...LOCAL, environment: { A: "{file:key}" } },
        limited: LOCAL,
        denied: LOCAL,
        mixed: { ...LOCAL, args: ["y"] },
      },
    },
    {
      git: { command: "x", args: ["k"], env: { A: "k" } },
      servers: { type: "http", url: "http://a.test", headers: { A: "Bearer k" } },
    },
    ["mcp.file: {file:…}", 'mcp.limited: "tools"', 'mcp.denied: "permission"', "mcp.mixed: it has arguments"],
  ],
  ["OpenCode 2", { mcp: { servers: { a: LOCAL } } }, { a: { command: "x", args: [] } }, []],
  ["a careful user", { permission: "deny", mcp: { a: LOCAL } }, {}, ['mcp.a: "permission"']],
])("reads the settings of %s", (_client, file, servers, faults) => {
  const skipped: string[] = [];
  const onSkipped = (_name: string, message: string) => void skipped.push(message);
  expect(parseMcpConfig(JSON.stringify(file), { env: { KEY: "k" }, onSkipped })).toEqual(servers);
  expect(skipped).toEqual(faults.map((words) => expect.stringContaining(words)));
});

test("a key that is given twice is refused, and any JSON reads as JSON.parse reads it", async () => {
  expect(() => parseMcpConfig('{"servers": {"a": {"tools": [],\n "tools": ["*"]}}}')).toThrow(
    "twice, at line 2 column 2",
  );
  const asJson = fc.jsonValue().map((value) => JSON.stringify(value, null, 1));
  const property = fc.property(asJson, (text) => {
    expect(parseJsonc(`// a\r\n${text}`)).toEqual(JSON.parse(text));
  });
  await fc.assert(property);
});
