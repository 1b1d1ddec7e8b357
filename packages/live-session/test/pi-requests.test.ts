import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { tempDir } from "@fairlead/testkit";
import { toolContent } from "@fairlead/tool-stream";
import { expect, test } from "vitest";
import { call, setUp, tool } from "./support/harness.ts";

const gif = (side: number) => {
  const data = Buffer.from([...Buffer.from("GIF89a"), 1, 0, side % 256, side >> 8]).toString("base64");
  return { type: "image", mimeType: "image/gif", data } as const;
};

test("Anthropic gets no image that is too tall and no blank text, from a stored session either", async () => {
  const shot = tool("shot", () => toolContent([{ type: "text", text: "" }, gif(9000), gif(8000)]));
  const { session, open, model } = await setUp([call("shot"), "seen", "again"], {
    api: "anthropic-messages",
    name: "s",
    store: openMemoryStore(),
    model: { id: "m", images: true },
    tools: [shot],
    compaction: false,
  });
  await session.prompt("Look");
  await session.close();
  await (await open()).prompt("More");
  for (const at of [1, 2]) {
    expect(model.requests[at]!.body.messages[2].content[0].content).toMatchObject([
      { text: expect.stringContaining("9000 pixels") },
      { source: { data: gif(8000).data } },
    ]);
  }
});

test("Gemini gets each call's signature back, after a lost runner and in a reopened session too", async () => {
  const signed = (thought_signature: string) => {
    const made = {
      id: "same",
      function: { name: "a", arguments: "{}" },
      extra_content: { google: { thought_signature } },
    };
    return { error: { status: 200, body: JSON.stringify({ choices: [{ message: { tool_calls: [made] } }] }) } };
  };
  const killOnce = tool("a", () => (runner.starts() === 1 ? runner.kill() : "ok"));
  const options = { name: "s", store: openMemoryStore(), tools: [killOnce] };
  const { session, open, model, runner } = await setUp([signed("one"), signed("two"), "done", "again"], options);
  await session.prompt("Go");
  await session.close();
  await (await open()).prompt("More");
  const sent = model.requests.map(({ rawBody }) => rawBody.match(/(?<="thought_signature":")\w+/g)?.join());
  expect([sent, runner.starts()]).toEqual([[undefined, "one", "one,two", "one,two"], 3]);
});

test.each([
  ["claude-opus-5-6", "adaptive"],
  ["us.anthropic.claude-sonnet-4-6", "adaptive"],
  ["claude-opus-6", "adaptive"],
  ["claude-haiku-4-5-20251001", "enabled"],
  ["claude-sonnet-4-20250514", "enabled"],
])("%s, with no hints, is asked for %s thinking", async (id, type) => {
  const { session, model } = await setUp(["ok"], { api: "anthropic-messages", model: { id, thinking: "high" } });
  await session.prompt("Hi");
  expect(model.requests[0]!.body.thinking).toMatchObject({ type });
});

test("Responses is told that tools are not strict, so optional arguments stay optional", async () => {
  const { session, model } = await setUp(["ok"], { api: "openai-responses" });
  await session.prompt("Hi");
  expect(model.requests[0]!.body.tools).toMatchObject([{ strict: false }]);
});

test("on a Node that can only strip types, the error names the agent's syntax", async () => {
  const folder = tempDir();
  writeFileSync(join(folder, "agent.ts"), "enum Mode { On }");
  // Node 26 refuses the mode "transform" as earlier ones refuse an unknown mode.
  const script = `
    import module from "node:module";
    const strip = module.stripTypeScriptTypes;
    module.stripTypeScriptTypes = (code, options) => strip(code, options.mode ? { mode: "gone" } : options);
    module.syncBuiltinESMExports();
    const { loadAgentClass } = await import(${JSON.stringify(new URL("../src/pi/load-agent.ts", import.meta.url))});
    await loadAgentClass(process.cwd(), "agent.ts", { fallbackModules: {}, importModule: (url) => import(url) })
      .catch((error) => console.log(error.message));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: folder,
  });
  expect(stdout).toMatch(/enum is not supported.*Node 26/s);
});
