import { constants } from "node:os";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** `handle` may be called again for one Ctrl-C, since launchers pass the signal on. */
export function onStopSignal(handle: (signal: NodeJS.Signals) => void): Disposable {
  for (const signal of STOP_SIGNALS) process.on(signal, handle);
  return {
    [Symbol.dispose]() {
      for (const signal of STOP_SIGNALS) process.off(signal, handle);
    },
  };
}

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
