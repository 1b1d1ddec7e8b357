import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { configPathsToHide, readConfig } from "@fairlead/cli-kit";
import { tempDir } from "@fairlead/testkit";
import { afterEach, expect, test, vi } from "vitest";
import { mergeFlags } from "../src/session/merge-flags.ts";

afterEach(() => vi.unstubAllEnvs());

function homeWith(config?: string | Buffer) {
  const home = tempDir();
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", "relative");
  if (config === undefined) return home;
  mkdirSync(join(home, ".config/fairlead"), { recursive: true });
  writeFileSync(join(home, ".config/fairlead/config.json"), config);
  return home;
}

test("a config is read as Windows saves it too, with ~ for the home", () => {
  const home = homeWith(Buffer.from('\ufeff{"model": "openai/m",\r\n"allowRead": ["~/data"]}\r\n', "utf16le"));
  expect(readConfig()).toEqual({ model: "openai/m", readable: [join(home, "data")] });
});

test.each([
  ['{"allow-host": ["a"]}', /config\.json.*"allow-host".*allowHost/],
  ['{"network": "false"}', /network.*boolean/],
  ['{"maxCost": 0}', /maxCost/],
  ['{"allowWrite": [".."]}', /allowWrite\.0: must start with/],
  ['{"cwd": "/"}', /"cwd"/],
  ['{"ask": true, "price": {"input": 1, "output": 1}, "ask": false}', /"ask" twice/],
  ['{"header": [secret]}', /^(?!.*secret).*not JSON/],
])("the config %s is refused", (text, message) => {
  homeWith(text);
  expect(readConfig).toThrow(message);
});

test("the config's folder is hidden before it exists from a sandbox that could make it", () => {
  const home = homeWith();
  const folder = join(home, ".config/fairlead");
  expect(configPathsToHide({ workspace: join(home, "project") })).toEqual([]);
  expect(configPathsToHide({ workspace: home })).toEqual([folder]);
  expect(configPathsToHide({ workspace: join(home, "project"), writable: [join(home, ".config")] })).toEqual([folder]);
  expect(() => configPathsToHide({ workspace: folder })).toThrow("config");
});

const config = {
  model: "openai/local",
  baseUrl: "http://127.0.0.1:1/v1",
  apiKeyEnv: "LOCAL_KEY",
  headers: { "x-token": "dummy" },
  contextWindow: 4096,
  maxTurns: 1,
  maxCost: 1,
  network: true,
};

test("a flag beats the session's value, which beats the config", () => {
  const saved = { settings: { model: "openai/own", maxTurns: 2, maxRunMs: 2, allowHosts: ["a"] }, withheld: [] };
  const flags = mergeFlags({ maxRunMs: 3 }, saved, config);
  expect(flags).toEqual({ workspace: process.cwd(), ...saved.settings, maxCost: 1, maxRunMs: 3 });
  expect(mergeFlags({ network: false }, saved).allowHosts).toBeUndefined();
  expect(mergeFlags({ network: false }, undefined, config)).toMatchObject({ ...config, network: false });
});

test("the config's key and headers go to no other address", () => {
  for (const given of [{ model: "anthropic/other" }, { baseUrl: "http://127.0.0.1:2/v1" }]) {
    const { apiKeyEnv, headers, baseUrl } = mergeFlags(given, undefined, config);
    expect([apiKeyEnv, headers, baseUrl]).toEqual([undefined, undefined, given.baseUrl]);
  }
  const { model: _model, ...address } = config;
  expect(mergeFlags({ model: "openai/any" }, undefined, address)).toMatchObject(address);
});

test("a secret header, which no session stores, comes from the config again while the address is the same", () => {
  const { headers: _headers, ...settings } = mergeFlags({}, undefined, config);
  const saved = { settings, withheld: ["headers" as const] };
  expect(mergeFlags({}, saved, config).headers).toEqual(config.headers);
  expect(() => mergeFlags({}, saved, { ...config, baseUrl: "http://127.0.0.1:2/v1" })).toThrow("give it again");
});
