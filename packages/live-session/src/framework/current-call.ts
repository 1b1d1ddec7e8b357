import { AsyncLocalStorage } from "node:async_hooks";
import type { OwnCallContext } from "../runner/adapter.ts";

export interface CallScope {
  /** The `FrameworkLink` that runs the call. A tool may open another session, whose agent is not inside this call. */
  link: object;
  context: OwnCallContext;
  delegates: boolean;
  isOver: boolean;
}

export const callScopes: AsyncLocalStorage<CallScope> = new AsyncLocalStorage();

/** The session's side of the tool call that is running: its `idempotencyKey`, `waitFor`, `notes` and `progress`. */
export function currentCall(): OwnCallContext {
  const scope = callScopes.getStore();
  if (!scope || scope.isOver) throw new TypeError("currentCall() works only inside a tool that a session is running");
  return scope.context;
}
