import { execFileSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";

/** The `chromium` on the PATH, with `home` as its only folder. */
export function launchChromium(home: string): Promise<Browser> {
  return chromium.launch({
    executablePath: execFileSync("/bin/sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
    env: { PATH: process.env.PATH ?? "", HOME: home, TMPDIR: home },
  });
}
