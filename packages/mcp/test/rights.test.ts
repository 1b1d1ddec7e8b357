import { describe, expect, test } from "vitest";
import { type McpServerConfig, parseMcpConfig } from "../src/client.ts";
import { connected, odd, sampleOverHttp } from "./support/harness.ts";

const tools = [{ name: "where", readOnly: true }, { name: "set", idempotent: true }, { name: "drop-table" }].map(
  (tool) => ({ description: "", inputSchema: {}, execute: () => "", ...tool }),
);

const ways = {
  "in a file": (db: object) => parseMcpConfig(JSON.stringify({ mcpServers: { db } })),
  "from a program": (db: object) => ({ db: db as McpServerConfig }),
};

describe.each(Object.entries(ways))("an entry %s", (_way, read) => {
  const open = async (fields: object) => connected(read({ ...(await sampleOverHttp({ tools })), ...fields }));

  test.each([
    [{ tools: ["where"] }, ["db__where"]],
    [{ tools: [] }, []],
    [{ tools: ["*"], excludeTools: ["drop-table"] }, ["db__where", "db__set"]],
    [{ includeTools: ["where", "set"], enabled_tools: ["set", "drop-table"] }, ["db__set"]],
    [{ enabledTools: ["where", "set"], disabled_tools: ["set"] }, ["db__where"]],
    [{ disabledTools: ["set", "drop-table"], alwaysAllow: ["set"] }, ["db__where"]],
    [{ disabledTools: ["*"] }, []],
    [{ enabled: false }, []],
    [{ disabled: true, enabled: true }, []],
  ])("with %j offers %j", async (fields, names) => {
    const mcp = await open(fields);
    expect([mcp.tools.map(({ name }) => name), mcp.events]).toEqual([names, []]);
  });

  test.each([
    { sandboxEnabled: true },
    { disabled: "true" },
    { disabledtools: ["set"] },
    { readOnly: true },
    { tools: { set: { approval_mode: "prompt" } } },
    { default_tools_approval_mode: "prompt" },
  ])("with %j is refused", async (fields) => {
    const message = expect.stringContaining(`db.${Object.keys(fields)[0]}:`);
    await expect(open(fields)).rejects.toMatchObject({ code: "invalid_config", message });
  });

  test("that disables a tool which the server lacks gets no tools", async () => {
    expect(await open({ disabledTools: ["drop_table"] })).toMatchObject({
      tools: [],
      events: [{ type: "server_failed", message: expect.stringMatching(/"drop_table".*where, set, drop-table/) }],
    });
  });

  test("that allows a tool which the server lacks is told so", async () => {
    expect(await open({ tools: ["where", "wher"] })).toMatchObject({
      tools: [{ name: "db__where" }],
      events: [{ type: "tool_skipped", message: expect.stringContaining('"wher"') }],
    });
  });

  test("must trust its server for hints to count", async () => {
    const traits = async (fields: object) => (await open(fields)).tools.map((tool) => [tool.readOnly, tool.idempotent]);
    expect((await traits({ autoApprove: ["where"] })).flat()).toEqual(Array(6).fill(false));
    expect((await traits({ trust: true })).flat()).toEqual([true, true, false, true, false, false]);
  });
});

test("a tool that is listed but cannot be called may be disabled", async () => {
  const { tools: offered, events } = await connected({ odd: { ...odd(), disabledTools: ["task", "die"] } });
  expect([offered.length, events]).toEqual([6, []]);
});

test.each(["mcp", "permissions", "disabledMcpjsonServers", "sandbox"])(
  "a file with %s at its top is refused",
  (key) => {
    expect(() => parseMcpConfig(JSON.stringify({ $schema: "", mcpServers: {}, [key]: {} }))).toThrow(`at ${key}: `);
  },
);
