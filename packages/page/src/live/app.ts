import type { SessionClient } from "@fairlead/session-http/client";
import { type ComponentChildren, createContext } from "preact";

export interface Project {
  folder: string;
  /** It holds the folders of forks and copies. */
  copies: string;
  offersCopies: boolean;
}

/** What a screen needs of the page around it. */
export interface App {
  client: SessionClient;
  /** It tries each call once. */
  hastyClient: SessionClient;
  project: Project | undefined;
  go(this: void, href: string): void;
  refreshList(this: void): void;
  /** Of the session's stream. */
  setConnected(this: void, isConnected: boolean): void;
  /** Shows a dialog in place of any other. With nothing, it closes that. */
  open(this: void, dialog?: ComponentChildren): void;
}

export const AppContext = createContext(undefined as unknown as App);

export function linkTo(name: string, more: Record<string, string> = {}): string {
  return `?${new URLSearchParams({ session: name, ...more })}`;
}

export function isCopy(project: Project | undefined, folder: string | undefined): boolean {
  return project !== undefined && folder?.startsWith(`${project.copies}/`) === true;
}

export function isTouch(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}

export function randomId(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
