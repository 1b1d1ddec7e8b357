import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import pi from "../examples/pi.json" with { type: "json" };
import { hookCommand, serveHooks } from "../src/hook-server.ts";
import { resolveProfile } from "../src/index.ts";
import { fill } from "../src/profile.ts";
import { findUserFiles } from "../src/user-files.ts";
import { UserFolder } from "../src/user-folder.ts";

test("the built-in profiles and the example pass the schema", () => {
  for (const profile of [...["claude", "Codex", "opencode"].map(resolveProfile), pi])
    expect(resolveProfile(profile)).toEqual(profile);
});

test.each([
  [{ conversation: ["../x"] }, /conversation.*relative path/],
  [{ headless: { start: ["-p"], resume: ["{options}"] } }, /headless.start.*\{options\}/],
  [{ headless: { start: ["{options}"], resume: ["{id}", "{options}"] } }, /idHeader/],
  [{ requests: [{ is: "side", header: "x", matches: "(" }] }, /regular expression/],
  [{ login: { hosts: [] } }, /needs hooks/],
  [{ comand: "pi" }, /comand/],
])("a profile with %j is refused", (change, message) => {
  expect(() => resolveProfile({ ...pi, ...change })).toThrow(message);
});

test("a value stays one value in any template", () => {
  const cwd = '/a "b"\\{token} $&';
  expect(JSON.parse(fill({ "{cwd}": ["{cwd}", "{other}"] }, { cwd, token: "no" }))).toEqual({
    [cwd]: [cwd, "{other}"],
  });
  expect(fill("x={{cwd:json}={a=1}}", { cwd })).toBe(`x={${JSON.stringify(cwd)}={a=1}}`);
});

test("a linked skill is shown, unless commands could point the link elsewhere", async () => {
  const [folder, state, dotfiles, workspace] = [tempDir(), tempDir(), tempDir(), tempDir()];
  vi.stubEnv("CLAUDE_CONFIG_DIR", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  mkdirSync(join(folder, "skills"));
  symlinkSync(dotfiles, join(folder, "skills/mine"));
  symlinkSync(folder, join(workspace, "link"));
  symlinkSync(join(workspace, "link"), join(folder, "skills/steered"));
  const sandbox = { isolated: true, hidden: [], privateDir: tempDir() };
  const files = await findUserFiles(new UserFolder(resolveProfile("claude").user!), { writable: [workspace], sandbox });
  files.addTo(state);
  expect([readdirSync(join(state, "skills")), [...files.view.copies.keys()]]).toEqual([
    ["mine"],
    [join(folder, "skills"), dotfiles],
  ]);
});

// Where bash is `sh`, it runs in its POSIX mode.
test.each(["sh", "bash", "bash --posix"])("a hook run by %s prints the host's answer, or blocks", async (line) => {
  const [shell = "", ...flags] = line.split(" ");
  const server = await serveHooks({ hook: async (json) => ({ got: JSON.parse(json).length }), command: async () => 0 });
  async function hook(input: string, script = server.script) {
    const path = join(tempDir(), "it's a hook");
    if (script) writeFileSync(path, script);
    const child = spawn(shell, [...flags, "-c", hookCommand(path)]);
    child.stdin.on("error", () => {}).end(input);
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
    return [status, output];
  }
  expect(await hook(JSON.stringify("é".repeat(1e6)))).toEqual([0, '{"got":1000000}']);
  expect(await hook('"x"', "")).toEqual([2, ""]);
  expect(await hook("not JSON")).toEqual([2, ""]);
  expect(await hook('"x"', server.script.replace(server.token, "0".repeat(32)))).toEqual([2, ""]);
  await using rude = createServer((socket) => socket.destroy());
  await once(rude.listen(0, "127.0.0.1"), "listening");
  const cutOff = server.script.replace(`/${server.port} `, `/${(rude.address() as AddressInfo).port} `);
  expect(await hook("x".repeat(1e6), cutOff)).toEqual([2, ""]);
  await server.close();
  expect(await hook('"x"')).toEqual([2, ""]);
});
