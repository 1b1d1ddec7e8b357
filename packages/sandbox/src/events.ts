import type { HostRefusal } from "./network/allowlist.ts";

export type SandboxEvent = HostRefusal | GitRefusal | WriteRefusal | CacheFault | Installing;

/** A child tried to change something that the user's own git would run. */
export interface GitRefusal {
  type: "git_refused";
  /** On the host. */
  path: string;
  /** Names the file, and the grant that would allow it. */
  message: string;
}

/** A child tried to change a path that `protect` covers. */
interface WriteRefusal {
  type: "write_refused";
  message: string;
}

/** A package cache of the user's could not be made safe, so it is hidden or a child was not started. */
export interface CacheFault {
  type: "cache_fault";
  message: string;
}

/** Sent once, before bubblewrap is downloaded. */
export interface Installing {
  type: "installing";
  message: string;
}
