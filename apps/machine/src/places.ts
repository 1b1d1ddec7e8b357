import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@fairlead/cli-kit";
import { loadMachine, type Machine, MachineError, openRunStore, type RunStore } from "@fairlead/machine-core";

export const STATE_DIR = ".machine";
export const MACHINES_DIR = "machines";

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

export function machineFiles(name: string, folder = MACHINES_DIR): string[] {
  return [".yaml", ".yml", ".ts", ".mts"].map((extension) => join(folder, name + extension)).filter(isFile);
}

export async function findMachine(nameOrFile: string, onSource?: (path: string) => void): Promise<Machine> {
  // Neither folder comes first, or a machine could write the file that replaces it.
  const choices = [...machineFiles(nameOrFile), ...machineFiles(nameOrFile, ".")];
  const isPath = /\.\w+$/.test(nameOrFile) && isFile(nameOrFile);
  const [path, other] = isPath ? [nameOrFile] : choices;
  if (other) throw new UsageError(`Both ${path} and ${other} exist: give the file that you mean`);
  if (path) return asUsage(loadMachine(path, { onSource }));
  throw new UsageError(
    `There is no machine "${nameOrFile}", as a file or in ${MACHINES_DIR}/: "fairlead machine init" makes one`,
  );
}

/** Turns a fault in the user's own files into a `UsageError`, which exits with 2. */
export async function asUsage<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    throw cause instanceof MachineError ? new UsageError(cause.message, { cause }) : cause;
  }
}

export function openStore(machine: Machine): Promise<RunStore> {
  return openRunStore({
    path: STATE_DIR,
    async onEvent(event) {
      try {
        await machine.onEvent?.(event);
      } catch (error) {
        console.error(`The machine's onEvent failed on ${event.type}:`, error);
      }
    },
  });
}

/** For commands that only read, and so should leave no folder behind. */
export async function existingStore(): Promise<RunStore | undefined> {
  return existsSync(STATE_DIR) ? openRunStore({ path: STATE_DIR }) : undefined;
}
