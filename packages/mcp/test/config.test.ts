import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseMcpConfig } from "../src/client.ts";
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
