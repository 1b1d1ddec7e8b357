// Where a store that several processes share could lose a commit. Each function gives the cause and the way out.
import { existsSync, readFileSync, realpathSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { hasWalResetBug } from "@fairlead/launcher/supported";
import { isWithin } from "./paths.ts";
import { loadSqlite } from "./sqlite.ts";
import { attempt } from "./thrown.ts";

/** File systems that machines share, by Linux's magic numbers. */
const SHARED_SYSTEMS = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xff534d42, "SMB"],
  [0xfe534d42, "SMB"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x73757245, "Coda"],
  [0x00c36400, "Ceph"],
  [0x0bd00bd0, "Lustre"],
  [0x47504653, "GPFS"],
  [0x19830326, "BeeGFS"],
  [0xaad7aaea, "PanFS"],
  [0x01161970, "GFS2"],
  [0x7461636f, "OCFS2"],
]);
const FUSE = 0x65735546;
/** FUSE also serves local disks and rootless containers, so there the mount's own type decides. */
const SHARED_FUSE =
  /^fuse\.(sshfs|rclone|s3fs|gcsfuse|goofys|blobfuse2?|glusterfs|ceph(-fuse)?|juicefs|mfs|seaweedfs)$/;

/** For a SQLite file with a write-ahead log. */
export function whyDatabaseIsUnsafe(path: string): string | undefined {
  // Not `process.versions`, which names the SQLite that the runtime was built with and not the one that it has loaded.
  const db = new (loadSqlite().DatabaseSync)(":memory:");
  const version = String(db.prepare("SELECT sqlite_version() AS version").get()?.version);
  db.close();
  if (!hasWalResetBug(version)) return whyPlaceIsUnsafe(path);
  return (
    `This runtime's SQLite ${version} has a bug that can lose a commit, so the store at ${path} is not opened. ` +
    "Use Node 22.22.3, 24.15 or a later release of either, or the latest Bun or Deno"
  );
}

/** `path` need not exist yet. */
export function whyPlaceIsUnsafe(path: string): string | undefined {
  const system = process.platform === "linux" ? attempt(() => sharedSystemAt(path)) : undefined;
  return (
    system &&
    `The store at ${path} is on a network file system (${system}), where two machines can damage it or lose commits. ` +
      "Keep it on a local disk: give another path, or move its folder and leave a symbolic link. " +
      "For Fairlead's commands, set XDG_STATE_HOME or --state"
  );
}

function sharedSystemAt(path: string): string | undefined {
  if (!existsSync(path)) return sharedSystemAt(dirname(path));
  const type = statfsSync(path).type >>> 0;
  if (type !== FUSE) return SHARED_SYSTEMS.get(type);
  const real = realpathSync(path);
  const mounts = readFileSync("/proc/self/mounts", "utf8")
    .split("\n")
    .map((line) => {
      const [, escaped = "", name = ""] = line.split(" ");
      const point = escaped.replace(/\\([0-7]{3})/g, (_match, code: string) =>
        String.fromCharCode(Number.parseInt(code, 8)),
      );
      return { point, name };
    })
    .filter(({ point }) => point !== "" && isWithin(real, point));
  return SHARED_FUSE.exec(mounts.sort((a, b) => a.point.length - b.point.length).at(-1)?.name ?? "")?.[1];
}
