import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTool, type Tool, toolContent } from "@fairlead/tool-stream";
import { z } from "zod";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const plain = (name: string, execute: Tool["execute"]): Tool => ({
  name,
  description: `The tool ${name}`,
  inputSchema: { type: "object", properties: {} },
  execute,
});

/** Those named `test_…` and `json_schema…` are what the conformance suite asks for. */
export function sampleTools(): Tool[] {
  let aborts = 0;
  return [
    defineTool({
      name: "add",
      description: "Adds",
      input: z.object({ a: z.number(), b: z.number() }),
      execute: ({ a, b }) => ({ sum: a + b }),
    }),
    plain("hang", async (_input, { signal, progress }) => {
      progress("started\n");
      await once(signal, "abort");
      aborts++;
    }),
    plain("aborts", () => String(aborts)),
    plain("quiet", () => sleep(2500, "done")),
    plain("flood", (_input, { progress }) => {
      for (let n = 0; n < 200_000; n++) progress(`line ${n}\n`);
    }),
    plain("test_simple_text", () => "This is a simple text response for testing."),
    plain("test_image_content", () => toolContent([{ type: "image", mimeType: "image/png", data: PIXEL }])),
    plain("test_error_handling", () =>
      Promise.reject(new Error("This tool intentionally returns an error for testing")),
    ),
    plain("test_tool_with_progress", async (_input, { progress }) => {
      for (const step of [0, 50, 100]) {
        progress(`${step}\n`);
        await sleep(150);
      }
      return "done";
    }),
    {
      ...plain("json_schema_2020_12_tool", () => "ok"),
      inputSchema: {
        $schema: "https://json-schema.org/draft/2020-12/schema",
        type: "object",
        $defs: { address: { type: "object", properties: { street: { type: "string" }, city: { type: "string" } } } },
        properties: { name: { type: "string" }, address: { $ref: "#/$defs/address" } },
        additionalProperties: false,
      },
    },
  ];
}
