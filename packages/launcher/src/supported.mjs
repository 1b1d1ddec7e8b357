// The files of this folder run on whatever Node the machine has, and `npm start` imports them before anything is built.
// So they are JavaScript, and import only each other and Node's own modules.

/** The first minor and patch release of each Node whose own SQLite is sound. From 26 on, all are. */
const OLDEST_NODES = new Map([
  [22, [22, 3]],
  [24, [15, 0]],
  [25, [9, 0]],
]);
/** The first patch release of SQLite 3 without the bug, by minor version. From 3.52 on, none has it. */
const FIXED_SQLITES = new Map([
  [44, 6],
  [50, 7],
  [51, 3],
]);

/**
 * Whether a checkpoint in one process can lose another's commit: https://sqlite.org/wal.html#the_wal_reset_bug
 * @param {string} version such as "3.51.2"
 * @returns {boolean}
 */
export function hasWalResetBug(version) {
  const [major, minor = 0, patch = 0] = version.split(".").map(Number);
  return major === 3 && minor <= 51 && patch < (FIXED_SQLITES.get(minor) ?? Infinity);
}

/**
 * @param {{ node: string, sqlite?: string | undefined }} versions as in `process.versions`. A distribution may build a
 * new Node with its own older SQLite.
 * @returns {boolean}
 */
export function isSupported({ node, sqlite = "" }) {
  const [major = 0, minor = 0, patch = 0] = node.split(".").map(Number);
  const [leastMinor = Infinity, leastPatch = 0] = OLDEST_NODES.get(major) ?? [];
  const isNewEnough = major >= 26 || minor > leastMinor || (minor === leastMinor && patch >= leastPatch);
  return isNewEnough && !hasWalResetBug(sqlite);
}
