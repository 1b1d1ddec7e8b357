import type { SessionClient } from "@fairlead/session-http/client";

/** What a screen needs of the page around it. */
export interface App {
  client: SessionClient;
  /** Aborted when the user leaves the screen. */
  signal: AbortSignal;
  go(this: void, href: string): void;
  refreshList(this: void): void;
  setConnected(this: void, isConnected: boolean): void;
}

export function linkTo(name: string): string {
  return `?session=${encodeURIComponent(name)}`;
}
