import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { afterEach, expect, test, vi } from "vitest";
import { configPathsToHide, readConfig } from "@fairlead/cli-kit/session/config";
import { mergeFlags, toSaved } from "../src/session/saved.ts";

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
  expect(readConfig()).toEqual({ model: "openai/m", allowRead: [join(home, "data")] });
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
  expect(configPathsToHide({ cwd: join(home, "project") })).toEqual([]);
  expect(configPathsToHide({ cwd: home })).toEqual([folder]);
  expect(configPathsToHide({ cwd: join(home, "project"), allowWrite: [join(home, ".config")] })).toEqual([folder]);
  expect(() => configPathsToHide({ cwd: folder })).toThrow("config");
});

const config = {
  model: "openai/local",
  baseUrl: "http://127.0.0.1:1/v1",
  apiKeyEnv: "LOCAL_KEY",
  header: ["X-Token: dummy"],
  contextWindow: 4096,
  maxTurns: 1,
  maxCost: 1,
  network: true,
};

test("a flag beats the session's value, which beats the config", () => {
  const saved = toSaved("run", undefined, { model: "openai/own", maxTurns: 2, maxTime: 2, allowHost: ["a"] });
  const flags = mergeFlags({ maxTime: 3 }, saved, config);
  expect(flags).toEqual({ cwd: process.cwd(), ...saved.flags, maxCost: 1, maxTime: 3 });
  expect(mergeFlags({ network: false }, undefined, config)).toMatchObject({ ...config, network: false });
});

test("the config's key and headers go to no other address", () => {
  for (const given of [{ model: "anthropic/other" }, { baseUrl: "http://127.0.0.1:2/v1" }]) {
    const { apiKeyEnv, header, baseUrl } = mergeFlags(given, undefined, config);
    expect([apiKeyEnv, header, baseUrl]).toEqual([undefined, undefined, given.baseUrl]);
  }
  const { model: _model, ...address } = config;
  expect(mergeFlags({ model: "openai/any" }, undefined, address)).toMatchObject(address);
});

test("a secret header, which no session stores, comes from the config again while the address is the same", () => {
  const saved = toSaved("run", undefined, mergeFlags({}, undefined, config));
  expect(saved.flags.header).toBeUndefined();
  expect(mergeFlags({}, saved, config).header).toEqual(config.header);
  expect(() => mergeFlags({}, saved, { ...config, baseUrl: "http://127.0.0.1:2/v1" })).toThrow("give it again");
});
