// The built packages, as a bundler, a browser, Bun and Deno meet them.
import { execFile } from "node:child_process";
import { existsSync, globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { hasProgram, repoRoot, tempDir } from "@fairlead/testkit";
import { dumpDom } from "@fairlead/testkit/browser";
import { type BuildOptions, build } from "esbuild";
import { expect, test } from "vitest";

/** Gives the same text wherever the codec works: each framing, cut into pieces, with frames large and bad. */
const CODEC = `
import { createDecoder, encodeFrame } from "@fairlead/frame-codec";
const seen = [];
for (const framing of ["ndjson", "base64-lines", "length-prefix"]) {
  const onFrame = (value) => seen.push(value.text.length > 9 ? value.text.length : value.text);
  const decoder = createDecoder({ framing, onFrame, onError: (error) => seen.push(error.code) });
  const small = encodeFrame({ text: "é🙂" }, framing);
  for (const byte of small) decoder.push(Uint8Array.of(byte));
  const large = encodeFrame({ text: "ü".repeat(200000) }, framing);
  for (let at = 0; at < large.length; at += 65536) decoder.push(large.subarray(at, at + 65536));
  decoder.push(small.map((byte, at) => (at === 8 ? 255 : byte)));
}
globalThis.codec = seen.join(" ");`;
const DECODED = ["invalid_utf8", "invalid_base64", "invalid_utf8"].map((code) => `é🙂 200000 ${code}`).join(" ");

function project(source: string) {
  const folder = tempDir();
  mkdirSync(join(folder, "node_modules/@fairlead"), { recursive: true });
  for (const path of globSync("{packages,apps}/*", { cwd: repoRoot }))
    symlinkSync(join(repoRoot, path), join(folder, "node_modules/@fairlead", basename(path)));
  const entry = join(folder, "main.mjs");
  writeFileSync(entry, source);
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: tempDir(),
    TMPDIR: folder,
    NO_COLOR: "1",
  };
  return {
    folder,
    entry,
    run: async (command: string, ...args: string[]) =>
      (await promisify(execFile)(command, args, { cwd: folder, env })).stdout,
    async bundle(name: string, options: BuildOptions) {
      await build({ entryPoints: [entry], outfile: join(folder, name), bundle: true, logLevel: "error", ...options });
      return join(folder, name);
    },
  };
}

test.skipIf(!hasProgram("chromium"))("the codec alone bundles into 15 kB, and runs in a browser", async () => {
  const { folder, bundle } = project(`${CODEC}\ndocument.title = globalThis.codec;`);
  expect(readFileSync(await bundle("codec.js", { platform: "browser", minify: true })).length).toBeLessThan(15_000);
  writeFileSync(join(folder, "page.html"), '<meta charset="utf-8"><script src="codec.js"></script>');
  expect(await dumpDom(join(folder, "page.html"))).toContain(`<title>${DECODED}</title>`);
});

test.each(["esm", "cjs"] as const)(
  "in a bundle as %s, what has files of its own says to mark it external",
  async (format) => {
    const { bundle, run } = project(`
    import { startKernel } from "@fairlead/kernel-bridge";
    import { liveRunnerCommand } from "@fairlead/live-runner";
    const uses = [async () => liveRunnerCommand().command, async () => (await startKernel()).close().then(() => "started")];
    Promise.all(uses.map((use) => use().catch((error) => error.message))).then((said) => console.log(said.join("|")));`);
    const options = { platform: "node", format } as const;
    const name = format === "esm" ? "bundle.mjs" : "bundle.cjs";
    expect(await run(process.execPath, await bundle(name, options))).toMatch(
      /mark @fairlead\/live-runner as external.*\|.*mark @fairlead\/kernel-bridge as external/,
    );
    const external = ["@fairlead/live-runner", "@fairlead/kernel-bridge"];
    expect(await run(process.execPath, await bundle(name, { ...options, external }))).toBe("/bin/sh|started\n");
  },
);

test("an error is recognised by another copy of its package, and by no other class", async () => {
  const { bundle } = project(
    'export { FrameError } from "@fairlead/frame-codec"; export { SandboxError } from "@fairlead/sandbox";',
  );
  const load = async (name: string) => import(await bundle(name, { platform: "node", format: "esm", minify: true }));
  const [one, other] = [await load("one.mjs"), await load("other.mjs")];
  const error = new one.FrameError("closed", "");
  class Mine extends other.FrameError {}
  expect(one.FrameError).not.toBe(other.FrameError);
  expect([other.FrameError, other.SandboxError, Mine].map((kind) => error instanceof kind)).toEqual([
    true,
    false,
    false,
  ]);
});

for (const [name = "", ...args] of [
  ["bun"],
  ["deno", "run", "--allow-all", "--no-lock", "--node-modules-dir=manual"],
]) {
  const program = join(repoRoot, ".toolchain/runtimes/bin", name);
  test.skipIf(!existsSync(program))(
    `on ${name}, the codec and the SQLite store work, and the runner starts on Node`,
    async () => {
      const { entry, run } = project(`${CODEC}
      import { spawnSync } from "node:child_process";
      import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
      import { liveRunnerCommand } from "@fairlead/live-runner";
      for (const record of ["one", "two"]) {
        const store = await openSqliteStore({ path: "store.db" });
        await (await store.openLog("log")).append(record);
        if (record === "two") for await (const entry of store.read("log")) console.log(entry.record);
        await store.close();
      }
      const { command, args } = liveRunnerCommand();
      const [hello] = spawnSync(command, args, { input: "", encoding: "utf8" }).stdout.split("\\n");
      console.log(globalThis.codec, JSON.parse(atob(hello)).type);`);
      expect(await run(program, ...args, entry)).toBe(`one\ntwo\n${DECODED} hello\n`);
    },
  );

  test.skipIf(!existsSync(program))(
    `on ${name}, a session runs in that runner, and leaves nothing behind`,
    async () => {
      const { folder, entry, run } = project(`
      import { liveRunnerCommand } from "@fairlead/live-runner";
      import { commandRunner, openSession } from "@fairlead/live-session/host";
      import { httpUpstream } from "@fairlead/llm-sse-bridge";
      import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
      const model = await startScriptedModel({ script: ["plain", "sandboxed", "shared"] });
      const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
      for (const [isolation, shared] of [[undefined], ["auto", false], ["auto", true]]) {
        const runner = commandRunner({ ...liveRunnerCommand(), isolation, shared });
        const session = await openSession({ model: "m", upstream, runner });
        const { answer, error } = await session.prompt("go");
        console.log(error ?? answer);
        await session.close();
      }
      await model.close();`);
      expect(await run(program, ...args, entry)).toBe("plain\nsandboxed\nshared\n");
      expect(globSync("fairlead-sandbox-*", { cwd: folder })).toEqual([]);
    },
  );
}
