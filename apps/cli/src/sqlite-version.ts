/** The first patch release without the bug, by minor version. */
const FIXED_IN: Record<number, number> = { 44: 6, 50: 7, 51: 3 };

/** Whether a checkpoint in one process can lose another's commit: https://sqlite.org/wal.html#the_wal_reset_bug */
export function hasWalResetBug(version: string): boolean {
  const [major, minor = 0, patch = 0] = version.split(".").map(Number);
  return major === 3 && minor <= 51 && patch < (FIXED_IN[minor] ?? Number.POSITIVE_INFINITY);
}
