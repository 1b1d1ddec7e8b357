/**
 * On a machine with much memory, V8 lets garbage pile up to several times what a runner really holds. With these its
 * memory stays flat, at no cost in speed. The last keeps V8's costliest compiler for code that runs long enough to repay it.
 */
export const HEAP_FLAGS: readonly string[] = [
  "--max-semi-space-size=4",
  "--heap-growing-percent=30",
  "--invocation-count-for-turbofan=50000",
];

/** V8 takes compiled code only under the flags that it was compiled with, so each way of starting has a file. */
export function cacheName(flags: readonly string[]): string {
  return HEAP_FLAGS.every((flag) => flags.includes(flag)) ? "runner-lean.cache" : "runner.cache";
}
