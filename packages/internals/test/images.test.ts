import { expect, test } from "vitest";
import { readImageHeader } from "../src/image-header.ts";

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
