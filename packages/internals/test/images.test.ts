import { expect, test } from "vitest";
import { readImageHeader } from "../src/pi/image-header.ts";
import { fitImages } from "../src/pi/images.ts";

const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const WEBP = "52494646 00000000 57454250";

test.each([
  ["png", "89504e470d0a1a0a 0000000d 49484452 00000500 00002328"],
  ["gif", "474946383961 0005 2823"],
  ["jpeg", "ffd8 ffe00004abcd ffc40002 ff ffc2001108 2328 0500"],
  ["webp", `${WEBP} 56503858 0a000000 00000000 ff0400 272300`],
  ["webp", `${WEBP} 56503820 00000000 000000 9d012a 0005 2823`],
  ["webp", `${WEBP} 5650384c 00000000 2f ffc4c908`],
])("the header of a %s of 1280 by 9000 is read, and no part of one throws", (format, bytes) => {
  expect(readImageHeader(hex(bytes))).toEqual({ mimeType: `image/${format}`, longestSide: 9000 });
  for (let end = 0; end < hex(bytes).length; end++) {
    expect(readImageHeader(hex(bytes).subarray(0, end))?.longestSide ?? 0).toBe(0);
  }
});

function gif(side: number, size = 10) {
  const bytes = Buffer.alloc(size);
  bytes.write("GIF89a");
  bytes.writeUInt16LE(side, 6);
  return { type: "image", mimeType: "image/gif", data: bytes.toString("base64") };
}
const fit = (images: object[], isClaude = true) =>
  fitImages(images.map((image) => ({ role: "toolResult", content: [image] })) as never, { isClaude }).map(
    ({ content }) => content[0] as { type: string },
  );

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
