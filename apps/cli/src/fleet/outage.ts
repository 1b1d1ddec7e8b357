import { setTimeout as sleep } from "node:timers/promises";
import { describeError } from "@fairlead/cli-kit";

const RETRY_MS = 1000;
/** No way to the server; or, by SQLSTATE, one that is starting, stopping, full or read-only. */
const PASSING_CODE =
  /^(?:E(?:CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)|08\w{3}|57\w{3}|53300|25006)$/;
/** `pg` gives no code to a connection that ends or stalls. */
const PASSING_MESSAGE = /^Connection terminated|timeout/i;

/**
 * Tries `open` until the database is reachable. A lasting error, such as a wrong password or certificate, is thrown.
 */
export async function throughOutage<Opened>(
  open: () => Promise<Opened>,
  { warn, signal }: { warn(this: void, message: string): void; signal: AbortSignal },
): Promise<Opened> {
  for (;;) {
    try {
      return await open();
    } catch (error) {
      if (!isOutage(error)) throw error;
      warn(`Waiting for the database. ${describeError(error)}`);
    }
    await sleep(RETRY_MS * (0.5 + Math.random()), undefined, { signal });
  }
}

function isOutage(error: unknown): boolean {
  const cause = error instanceof Error && error.cause;
  if (!(cause instanceof Error)) return false;
  return "code" in cause ? PASSING_CODE.test(String(cause.code)) : PASSING_MESSAGE.test(cause.message);
}
