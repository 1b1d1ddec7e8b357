// No command takes a session from a live process, unless it is told to.
import type { Store } from "@fairlead/durable-outbox";
import { describeSession, SessionError } from "@fairlead/live-session/host";

export function hostedElsewhere(name: string): SessionError {
  const advice = "Close it there, or give --take-over to stop it";
  return new SessionError(
    "busy",
    `Session "${name}" is open in another process, such as a chat or a server. ${advice}`,
  );
}

export async function refuseHosted(store: Store, name: string, { takeOver }: { takeOver?: boolean }): Promise<void> {
  if (!takeOver && (await describeSession(store, name))?.isHosted) throw hostedElsewhere(name);
}
