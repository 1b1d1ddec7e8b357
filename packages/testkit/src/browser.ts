import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { tempDir } from "./index.ts";

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The DOM of a page on disk, once Chromium has loaded it. */
export async function dumpDom(path: string): Promise<string> {
  const home = tempDir();
  const args = [...FLAGS, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []), `--user-data-dir=${home}`];
  const options = { env: { PATH: process.env.PATH, HOME: home, TMPDIR: home }, maxBuffer: 2 ** 27 };
  return (await promisify(execFile)("chromium", [...args, "--dump-dom", `file://${path}`], options)).stdout;
}
