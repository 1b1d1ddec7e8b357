import { resolve } from "node:path";
import { whyPlaceIsUnsafe } from "@fairlead/internals/safe-storage";
import { makePrivateFolder } from "@fairlead/internals/sqlite-files";
import { duration } from "./core/arguments.ts";
import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { directoryBackend } from "./directory/backend.ts";
import { fileError, OutboxError } from "./errors.ts";
import type { Store, StoreLimits } from "./store.ts";

export {
  openOutboxTransport,
  type OutboxTransport,
  type OutboxTransportOptions,
} from "./directory/outbox-transport.ts";

export interface DirectoryStoreOptions extends StoreLimits {
  /** Holds a folder for each log. Created, for its owner alone, if it is missing. */
  path: string;
  /** How long to wait for another process's operation. Default 30 s. */
  lockTimeoutMs?: number;
}

/**
 * A store of plain files, one for each record, for readers that can only fetch files. Far slower than SQLite. A
 * follower sees new records within 50 ms, and an idle writer learns within 250 ms that it is fenced. `list` reads every
 * log's folder.
 */
export async function openDirectoryStore(options: DirectoryStoreOptions): Promise<Store> {
  if (!options.path) throw new OutboxError("invalid_option", "path must name the store's folder");
  const root = resolve(options.path);
  const backend = directoryBackend(root, duration("lockTimeoutMs", options.lockTimeoutMs ?? 30_000));
  const limits = resolveLimits(options);
  const danger = whyPlaceIsUnsafe(root);
  if (danger) throw new OutboxError("unsafe_storage", danger);
  try {
    makePrivateFolder(root);
  } catch (cause) {
    throw fileError(root, cause);
  }
  return new BackedStore(backend, limits);
}
