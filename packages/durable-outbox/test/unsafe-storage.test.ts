import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";

/** Opens each kind of store in a real process, after `setUp` has changed what the system says. Gives what each said. */
function openAll(setUp: string, folder: string): string[] {
  const built = (path: string) => JSON.stringify(join(repoRoot, "packages", path));
  const source = `
    import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    import { StatementSync } from "node:sqlite";
    ${setUp}
    syncBuiltinESMExports();
    const { openSqliteStore } = await import(${built("durable-outbox/dist/sqlite.js")});
    const { openDirectoryStore } = await import(${built("durable-outbox/dist/directory.js")});
    const { openSnapshots } = await import(${built("snapshots/dist/index.js")});
    for (const open of [openSqliteStore, openDirectoryStore, (place) => openSnapshots({ ...place, workspace: "." })]) {
      const path = ${JSON.stringify(folder)} + "/new/" + (open.name || "snapshots");
      console.log(await open({ path }).then((store) => store.close().then(() => "opened"), (error) => error.code + " " + error.message));
    }`;
  const args = ["--no-warnings", "--input-type=module", "-e", source];
  return execFileSync(process.execPath, args, { cwd: tempDir(), encoding: "utf8" }).trim().split("\n");
}

// A test cannot mount a network file system.
const mounted = (point: string, magic: number, type: string) => `
  const { statfsSync, readFileSync } = fs;
  fs.statfsSync = (path) => ({ ...statfsSync(path), ...(fs.realpathSync(path).startsWith("${point}") && { type: ${magic} }) });
  fs.readFileSync = (path, ...rest) =>
    path === "/proc/self/mounts" ? ${JSON.stringify(`sda / ext4 rw 0 0\nfar ${point.replaceAll(" ", "\\040")} ${type} rw 0 0\n`)} : readFileSync(path, ...rest);`;

test.skipIf(process.platform !== "linux").each([
  ["NFS", 0x6969, "nfs4"],
  ["SMB", 0xfe534d42, "cifs"],
  ["sshfs", 0x65735546, "fuse.sshfs"],
])("no store is made on %s, even by way of a link", (name, magic, type) => {
  const root = tempDir();
  const share = join(root, "a share");
  mkdirSync(share);
  symlinkSync(share, join(root, "link"));
  const refusal = expect.stringMatching(new RegExp(`^unsafe_storage .*\\(${name}\\).*local disk`));
  expect(openAll(mounted(share, magic, type), join(root, "link"))).toEqual([refusal, refusal, refusal]);
  expect(readdirSync(share)).toEqual([]);
});

test("a local FUSE mount will do", () => {
  const root = tempDir();
  expect(openAll(mounted(root, 0x65735546, "fuse.fuse-overlayfs"), root)).toEqual(["opened", "opened", "opened"]);
});

test("a SQLite that can lose a commit is refused by the stores that have a write-ahead log", () => {
  const old = `
    const { get } = StatementSync.prototype;
    StatementSync.prototype.get = function (...args) {
      return this.sourceSQL.includes("sqlite_version") ? { version: "3.50.4" } : get.apply(this, args);
    };`;
  const refusal = expect.stringMatching(/^unsafe_storage .*SQLite 3\.50\.4.*Node 22\.22\.3/);
  expect(openAll(old, tempDir())).toEqual([refusal, "opened", refusal]);
});
