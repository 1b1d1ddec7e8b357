import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt, words } from "@fairlead/internals";

const PROGRAM_FOLDERS = words(
  "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu",
);
// Never all of /etc: root owns /etc/shadow and the private keys, and needs no capability to read them.
const SETTINGS = words(`
  alternatives ld.so.cache passwd group nsswitch.conf hosts localtime os-release services protocols mime.types
  fonts matplotlibrc R php maven ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
  pki/ca-trust pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf`);
/** Of no use in a private network, and each mount slows every command. */
const RESOLVER_SETTINGS = words("resolv.conf gai.conf");
/** These seldom change, so copies of them can share one mount. */
const COPIED = /^\/etc\/(passwd|group|nsswitch\.conf|services|protocols|mime\.types|matplotlibrc)$/;
const VERSIONED_SETTINGS = /^(java|python3)/;

/** Where children see the folder `copies`. */
export const COPIES = "/etc/.copies";

/** Arguments of bubblewrap. */
export type SystemMount = [flag: string, source: string, target: string];

export interface SystemView {
  /** What every isolated child may read. */
  paths: string[];
  mounts: SystemMount[];
}

/** `copies` is a folder to make, which children cannot change. */
export function systemView(hasDns = false, copies?: string): SystemView {
  const versioned = attempt(() => readdirSync("/etc"))?.filter((name) => VERSIONED_SETTINGS.test(name)) ?? [];
  const paths = [
    ...PROGRAM_FOLDERS,
    ...[...SETTINGS, ...versioned, ...(hasDns ? RESOLVER_SETTINGS : [])].map((name) => `/etc/${name}`),
  ].filter(existsSync);
  if (copies) mkdirSync(copies);
  const mounts = paths.map((path): SystemMount => {
    const name = basename(path);
    if (copies && COPIED.test(path) && attempt(() => (copyFileSync(path, join(copies, name)), true)))
      return ["--symlink", `.copies/${name}`, path];
    // A link costs less than a mount, and programs read the time zone's name from one.
    const target = lstatSync(path).isSymbolicLink() ? readlinkSync(path) : "";
    return /^(\/|\.\.\/)?usr\//.test(target) ? ["--symlink", target, path] : ["--ro-bind-try", path, path];
  });
  return { paths, mounts: copies ? [...mounts, ["--ro-bind", copies, COPIES]] : mounts };
}

/** No `--new-session`: the child has its own already, and process 1 must stay in the group that the host kills. */
export function namespaceArguments(sharesNetwork: boolean, hasDevices = false): string[] {
  return [
    ...words("--unshare-all --die-with-parent --cap-drop ALL --proc /proc"),
    ...(hasDevices ? ["--tmpfs", "/dev/shm"] : ["--dev", "/dev"]),
    ...(sharesNetwork ? ["--share-net"] : []),
    // Root may change kernel settings by ownership alone.
    ...(process.geteuid?.() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : []),
  ];
}
