import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { composeMessage } from "../src/session/message.ts";

const { signal } = new AbortController();

function file(content: string | Buffer) {
  const path = join(tempDir(), "file");
  writeFileSync(path, content);
  return path;
}

test("an attachment is text or an image by its content, and follows the task", async () => {
  const gif = Buffer.from("GIF89a\x01\x00\x01\x00", "latin1");
  const attach = [file(Buffer.from("\ufeffcafé", "utf16le")), file(gif)];
  expect(await composeMessage("Look", { attach }, signal)).toEqual([
    { type: "text", text: "Look" },
    { type: "text", text: `<attachment name="${attach[0]}">\ncafé\n</attachment>` },
    { type: "text", text: `<attachment name="${attach[1]}" />` },
    { type: "image", mimeType: "image/gif", data: gif.toString("base64") },
  ]);
});

test("what cannot be sent as it is, is refused", async () => {
  const half = file("x".repeat(3 * 2 ** 20));
  const refusals = [
    [[file(Buffer.from([0x25, 0xff, 0]))], "is neither"],
    [[file("")], "is empty"],
    [[tempDir()], "cannot be read"],
    [[half, half], "5 MiB"],
    [["-", "-"], "only once"],
  ] as const;
  for (const [attach, message] of refusals)
    await expect(composeMessage("Look", { attach: [...attach] }, signal)).rejects.toThrow(message);
  await expect(composeMessage("-", { ask: true }, signal)).rejects.toThrow("--ask");
  await expect(composeMessage(undefined, { attach: [half] }, signal)).rejects.toThrow("needs a message");
});
