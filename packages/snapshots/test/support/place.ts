import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished } from "vitest";
import { openSnapshots, type SnapshotsOptions } from "../../src/index.ts";

/** A workspace with these files, and open snapshots of it. */
export async function place(files: Record<string, string> = {}, options: Partial<SnapshotsOptions> = {}) {
  const top = tempDir();
  const [workspace, path] = [join(top, "work"), join(top, "store")];
  // Unlike Node's, this takes any name.
  onTestFinished(() => void execFileSync("sh", ["-c", 'chmod -R u+rwx "$0" && rm -rf "$0"', top]));
  mkdirSync(workspace);
  const write = (more: Record<string, string | Buffer>) => {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(join(workspace, name)), { recursive: true });
      writeFileSync(join(workspace, name), text);
    }
  };
  const open = async (more: Partial<SnapshotsOptions> = {}) => {
    const opened = await openSnapshots({ workspace, path, ...options, ...more });
    onTestFinished(() => opened.close());
    return opened;
  };
  write(files);
  const snapshots = await open();
  return {
    top,
    workspace,
    path,
    snapshots,
    open,
    write,
    take: async () => (await snapshots.take()).id,
    read: (name: string) => readFileSync(join(workspace, name), "utf8"),
    sh: (script: string) => execFileSync("sh", ["-ec", script], { cwd: workspace, encoding: "utf8" }),
  };
}

export async function bytesOf(pieces: AsyncIterable<Uint8Array | string>): Promise<Buffer> {
  return Buffer.concat((await Array.fromAsync(pieces)).map((piece) => Buffer.from(piece)));
}
