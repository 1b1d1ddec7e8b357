/** Set for a runner whose frames have been moved off its stdin and stdout. */
export const MOVED_FLAG = "FAIRLEAD_FRAMES_MOVED";
/** The file of compiled code, if it is not the one beside the runner. */
export const CACHE_VARIABLE = "FAIRLEAD_RUNNER_CACHE";

export interface FrameDescriptors {
  input: number;
  output: number;
}

/** Where `movingFrames` puts them. */
export const MOVED_FRAMES: FrameDescriptors = { input: 4, output: 3 };

/**
 * Arguments for `/bin/sh` that run `argv` with the frames on descriptors of their own, stdout pointing at stderr and
 * nothing on stdin. Then no agent code, and no child of it, can damage or steal a frame. Node has no `dup2`.
 */
export function movingFrames(argv: readonly string[]): string[] {
  return [
    "-c",
    `${MOVED_FLAG}=1 exec "$@" ${MOVED_FRAMES.output}>&1 ${MOVED_FRAMES.input}<&0 1>&2 </dev/null`,
    "fairlead-live-runner",
    ...argv,
  ];
}
