// The system calls that write to a named file, and the seccomp filter that stops a process just before each.

/** The positions of the argument with a folder's descriptor, and of the one with a path. Either may be missing. */
export type Place = readonly [folder: number | undefined, path: number | undefined];

export interface SystemCall {
  does: "open" | "truncate" | "folder" | "name" | "link" | "move" | "touch";
  at: Place;
  from?: Place;
  /** The file that a hard link is made to. */
  linked?: Place;
  /** The position of its flags. In an `open`, the mode comes next. */
  flags?: number;
  /** The position of the mode that it sets. */
  mode?: number;
  /** It acts on a link itself. */
  noFollow?: true;
}

const _ = undefined;
const ARCHITECTURES = { x64: 0xc000003e, i386: 0x40000003, arm64: 0xc00000b7, arm: 0x40000028 };
type Numbers = readonly [x64: CallNumber, i386: CallNumber, arm64: CallNumber, arm: CallNumber];
type CallNumber = number | undefined;

// biome-ignore format: a table
const CALLS: Record<string, readonly [Numbers, SystemCall]> = {
  open:        [[  2,   5,   _,   5], { does: "open", at: [_, 0], flags: 1 }],
  openat:      [[257, 295,  56, 322], { does: "open", at: [0, 1], flags: 2 }],
  openat2:     [[437, 437, 437, 437], { does: "open", at: [0, 1] }],
  creat:       [[ 85,   8,   _,   8], { does: "open", at: [_, 0] }],
  truncate:    [[ 76,  92,  45,  92], { does: "truncate", at: [_, 0] }],
  truncate64:  [[  _, 193,   _, 193], { does: "truncate", at: [_, 0] }],
  unlink:      [[ 87,  10,   _,  10], { does: "name", at: [_, 0] }],
  unlinkat:    [[263, 301,  35, 328], { does: "name", at: [0, 1] }],
  rmdir:       [[ 84,  40,   _,  40], { does: "name", at: [_, 0] }],
  mkdir:       [[ 83,  39,   _,  39], { does: "folder", at: [_, 0] }],
  mkdirat:     [[258, 296,  34, 323], { does: "folder", at: [0, 1] }],
  mknod:       [[133,  14,   _,  14], { does: "name", at: [_, 0] }],
  mknodat:     [[259, 297,  33, 324], { does: "name", at: [0, 1] }],
  symlink:     [[ 88,  83,   _,  83], { does: "link", at: [_, 1] }],
  symlinkat:   [[266, 304,  36, 331], { does: "link", at: [1, 2] }],
  link:        [[ 86,   9,   _,   9], { does: "link", linked: [_, 0], at: [_, 1] }],
  linkat:      [[265, 303,  37, 330], { does: "link", linked: [0, 1], at: [2, 3], flags: 4 }],
  rename:      [[ 82,  38,   _,  38], { does: "move", from: [_, 0], at: [_, 1] }],
  renameat:    [[264, 302,  38, 329], { does: "move", from: [0, 1], at: [2, 3] }],
  renameat2:   [[316, 353, 276, 382], { does: "move", from: [0, 1], at: [2, 3], flags: 4 }],
  chmod:       [[ 90,  15,   _,  15], { does: "touch", at: [_, 0], mode: 1 }],
  fchmod:      [[ 91,  94,  52,  94], { does: "touch", at: [0, _], mode: 1 }],
  fchmodat:    [[268, 306,  53, 333], { does: "touch", at: [0, 1], mode: 2 }],
  fchmodat2:   [[452, 452, 452, 452], { does: "touch", at: [0, 1], mode: 2, flags: 3 }],
  chown:       [[ 92, 182,   _, 182], { does: "touch", at: [_, 0] }],
  lchown:      [[ 94,  16,   _,  16], { does: "touch", at: [_, 0], noFollow: true }],
  fchown:      [[ 93,  95,  55,  95], { does: "touch", at: [0, _] }],
  chown32:     [[  _, 212,   _, 212], { does: "touch", at: [_, 0] }],
  lchown32:    [[  _, 198,   _, 198], { does: "touch", at: [_, 0], noFollow: true }],
  fchown32:    [[  _, 207,   _, 207], { does: "touch", at: [0, _] }],
  fchownat:    [[260, 298,  54, 325], { does: "touch", at: [0, 1], flags: 4 }],
  setxattr:    [[188, 226,   5, 226], { does: "touch", at: [_, 0] }],
  lsetxattr:   [[189, 227,   6, 227], { does: "touch", at: [_, 0], noFollow: true }],
  fsetxattr:   [[190, 228,   7, 228], { does: "touch", at: [0, _] }],
  removexattr: [[197, 235,  14, 235], { does: "touch", at: [_, 0] }],
  lremovexattr:[[198, 236,  15, 236], { does: "touch", at: [_, 0], noFollow: true }],
  fremovexattr:[[199, 237,  16, 237], { does: "touch", at: [0, _] }],
  utime:       [[132,  30,   _,   _], { does: "touch", at: [_, 0] }],
  utimes:      [[235, 271,   _, 269], { does: "touch", at: [_, 0] }],
  futimesat:   [[261, 299,   _, 326], { does: "touch", at: [0, 1] }],
  utimensat:   [[280, 320,  88, 348], { does: "touch", at: [0, 1], flags: 3 }],
  utimensat64: [[  _, 412,   _, 412], { does: "touch", at: [0, 1], flags: 3 }],
};

/** Its flags are in memory, where a filter cannot look. */
export const OPENAT2 = 437;
/** O_WRONLY, O_RDWR, O_CREAT and O_TRUNC. */
export const WRITE_FLAGS = 0o1103;
/** What is sent through a ring passes no filter, so making one fails, and programs fall back on plain calls. */
const IO_URING_SETUP = 425;
/** Set in the numbers of x64's calls with 32-bit pointers. */
const X32_BIT = 0x40000000;

const byArchitecture = new Map(
  Object.values(ARCHITECTURES).map((architecture, column) => {
    const calls = new Map<number, SystemCall>();
    for (const [numbers, call] of Object.values(CALLS)) if (numbers[column]) calls.set(numbers[column], call);
    return [architecture, calls];
  }),
);

export function findCall(architecture: number, number: number): SystemCall | undefined {
  return byArchitecture.get(architecture)?.get(number & ~X32_BIT);
}

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number];

const [LOAD, AND, IF_EQUAL, IF_ANY_BIT, RETURN] = [0x20, 0x54, 0x15, 0x45, 0x06];
const [NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT] = [0, 4, 16];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const NOTIFY: Instruction = [RETURN, 0, 0, 0x7fc00000];
const NO_SUCH_CALL: Instruction = [RETURN, 0, 0, 0x00050026];

/** A classic BPF program. The kernel remembers which calls it always allows, so those cost nothing. */
export function buildFilter(): Uint8Array {
  const program: Instruction[] = [[LOAD, 0, 0, ARCHITECTURE_AT]];
  for (const [architecture, calls] of byArchitecture) {
    const rules = [...calls].flatMap(([number, call]) => when(number, rulesFor(call)));
    const start: Instruction[] = [
      [LOAD, 0, 0, NUMBER_AT],
      [AND, 0, 0, ~X32_BIT >>> 0],
    ];
    program.push(...when(architecture, [...start, ...rules, ...when(IO_URING_SETUP, [NO_SUCH_CALL]), ALLOW]));
  }
  program.push(ALLOW);
  const words = program.flatMap(([code, ifTrue, ifFalse, value]) => [code | (ifTrue << 16) | (ifFalse << 24), value]);
  return new Uint8Array(Uint32Array.from(words).buffer);
}

function when(value: number, then: Instruction[]): Instruction[] {
  return [[IF_EQUAL, 0, then.length, value], ...then];
}

function rulesFor(call: SystemCall): Instruction[] {
  const load = (argument: number, half = 0): Instruction => [LOAD, 0, 0, ARGUMENTS_AT + 8 * argument + 4 * half];
  if (call.does === "open" && call.flags) return [load(call.flags), [IF_ANY_BIT, 0, 1, WRITE_FLAGS], NOTIFY, ALLOW];
  if (call.does !== "touch" || call.at[1] !== 1) return [NOTIFY];
  // With no path it sets the times of an open file, whose opening has been reported.
  return [load(1), [IF_EQUAL, 0, 3, 0], load(1, 1), [IF_EQUAL, 0, 1, 0], ALLOW, NOTIFY];
}
