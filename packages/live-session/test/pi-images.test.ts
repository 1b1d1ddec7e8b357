import { quirksOf } from "@fairlead/llm-sse-bridge/providers";
import { expect, test } from "vitest";
import { fitImages } from "../src/pi/images.ts";

function gif(side: number, size = 10) {
  const bytes = Buffer.alloc(size);
  bytes.write("GIF89a");
  bytes.writeUInt16LE(side, 6);
  return { type: "image", mimeType: "image/gif", data: bytes.toString("base64") };
}
const fit = (images: object[], isClaude = true) =>
  fitImages(
    images.map((image) => ({ role: "toolResult", content: [image] })) as never,
    quirksOf({ api: "openai-chat", id: isClaude ? "claude" : "other" }).images,
  ).map(({ content }) => content[0] as { type: string });

test.each([
  ["large", gif(2001), 20, true],
  ["small", gif(2000), 100, true],
  ["heavy", gif(1, 3 * 2 ** 20), 6, false],
])("of many %s images the newest are sent, and the prefix changes rarely", (_name, image, most, isClaude) => {
  let before: string[] = [];
  let changes = 0;
  for (let count = 1; count <= most * 2; count++) {
    const types = fit(Array(count).fill(image), isClaude).map(({ type }) => type);
    const shown = types.filter((type) => type === "image").length;
    expect([shown <= most, shown >= Math.min(count, most / 2), types.at(-1)]).toEqual([true, true, "image"]);
    if (types.slice(0, -1).join() !== before.join()) changes++;
    if (count === most) expect(shown).toBe(most);
    before = types;
  }
  expect(changes).toBe(2);
});

test("an image that the model would refuse becomes a note, and a wrong type is corrected", () => {
  const svg = { type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>") };
  const images = [gif(8001), gif(1, 4 * 2 ** 20), svg, { ...gif(8000), mimeType: "image/png" }];
  const note = (text: string) => ({ type: "text", text: expect.stringContaining(text) });
  expect(fit(images)).toEqual([note("8001 pixels"), note("3932160 bytes"), note("not a PNG"), gif(8000)]);
  expect(fit(images, false).map(({ type }) => type)).toEqual(["image", "image", "text", "image"]);
});
