// The calls about files that Node lacks. koffi is loaded at the first one.
import { createRequire } from "node:module";
import type * as Koffi from "koffi";

const EXCLUSIVE_OR_FAIL = 6;
const NS_GET_USERNS = 0xb701;
const [AT_FDCWD, CHARACTER_DEVICE] = [-100, 0o20000];
const MKNODAT: Partial<Record<string, number>> = { x64: 259, arm64: 33 };

type Call = (...given: unknown[]) => number;
const calls = new Map<string, Call>();

function call(signature: string, ...args: unknown[]): number {
  const libc = (): ReturnType<typeof Koffi.load> =>
    (createRequire(import.meta.url)("koffi") as typeof Koffi).load(null);
  const declared = calls.get(signature) ?? (libc().func(signature) as Call);
  calls.set(signature, declared);
  return declared(...args);
}

/** False if someone else has the lock. It ends when the file is closed, or with the process, however that ends. */
export function tryLock(file: number): boolean {
  return call("int flock(int, int)", file, EXCLUSIVE_OR_FAIL) === 0;
}

export function removeAttribute(path: string, name: string): void {
  call("int lremovexattr(str, str)", path, name);
}

/** In a layer of an overlay, this hides what the layers beneath have at that path. False if it cannot be made. */
export function makeWhiteout(path: string): boolean {
  const number = MKNODAT[process.arch];
  return (
    !!number && call("int syscall(long, long, str, long, long)", number, AT_FDCWD, path, CHARACTER_DEVICE, 0) === 0
  );
}

/** A new descriptor, for the user namespace that owns this namespace. It is negative after a failure. */
export function openOwnerOf(namespace: number): number {
  return call("int ioctl(int, unsigned long)", namespace, NS_GET_USERNS);
}
