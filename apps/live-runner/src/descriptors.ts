/** Set for a runner whose frames have been moved off its stdin and stdout. */
export const MOVED_FLAG = "FAIRLEAD_FRAMES_MOVED";
/** The file of compiled code, if it is not the one beside the runner. */
export const CACHE_VARIABLE = "FAIRLEAD_RUNNER_CACHE";
export const FRAMES_OUT = 3;
export const FRAMES_IN = 4;

/**
 * Arguments for `/bin/sh` that run `argv` with the frames on descriptors of their own, stdout pointing at stderr and
 * nothing on stdin. Then no agent code, and no child of it, can damage or steal a frame. Node has no `dup2`.
 */
export function movingFrames(argv: readonly string[]): string[] {
  return [
    "-c",
    `${MOVED_FLAG}=1 exec "$@" ${FRAMES_OUT}>&1 ${FRAMES_IN}<&0 1>&2 </dev/null`,
    "fairlead-live-runner",
    ...argv,
  ];
}
