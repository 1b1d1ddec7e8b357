import type { HostRefusal } from "./network/allowlist.ts";

export type SandboxEvent = HostRefusal | GitRefusal | Installing;

/** A child tried to change something that the user's own git would run. */
export interface GitRefusal {
  type: "git_refused";
  /** On the host. */
  path: string;
  /** Names the file, and the grant that would allow it. */
  message: string;
}

/** Sent once, before bubblewrap is downloaded. */
export interface Installing {
  type: "installing";
  message: string;
}
