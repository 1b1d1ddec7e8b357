interface Dispatcher {
  dispatch(options: object, handler: unknown): boolean;
}

/** Where Node 22 to 25 keep the dispatcher of `fetch`. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** Node's `fetch` gives up on a silent server after 300 s, whatever the decision's deadline. */
const patientDispatcher: Dispatcher = {
  dispatch(options, handler) {
    const usual = Reflect.get(globalThis, GLOBAL_DISPATCHER) as Dispatcher;
    return usual.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/** For the clients that a runtime makes. A redirect would carry the context, and an `x-api-key`, to another address. */
export function fetchOptions(): { redirect: "manual" } {
  const isKnownFetch = /^[67]\./.test(process.versions.undici ?? "");
  return { redirect: "manual", ...(isKnownFetch && { dispatcher: patientDispatcher }) };
}

export function headerSecrets(headers: Record<string, string> = {}): string[] {
  return Object.entries(headers).flatMap(([name, value]) =>
    /auth|key|token|secret|cookie|password/i.test(name) ? value.replace(/^(?:Bearer|Basic) /i, "") : [],
  );
}
