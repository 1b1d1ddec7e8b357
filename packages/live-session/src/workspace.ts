import type { Snapshots } from "@fairlead/snapshots";

/**
 * What a session needs of the folder that its tools work in. It is asynchronous and names no place, so the folder may be
 * on another machine. What `openSnapshots` gives is one.
 */
export interface Workspace
  extends Pick<Snapshots, "isPrivate" | "track" | "diff" | "join" | "plan" | "carryOut" | "keep"> {}
