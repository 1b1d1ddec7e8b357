import { cacheFolder } from "@fairlead/launcher/cache-folder";
import { isSupported } from "@fairlead/launcher/supported";
import { lendPeers } from "./lend-peers.ts";

/**
 * An app's whole `bin`. It loads the app on a supported Node, and on any other restarts the command on a supported one.
 */
export async function launch(load: () => Promise<{ main(args: string[]): Promise<number> }>): Promise<void> {
  // Node takes an empty HOME for the working folder, whose files would then be read as the user's own config.
  if (process.env.HOME === "") delete process.env.HOME;
  if (!isSupported(process.versions)) return (await import("@fairlead/launcher/relaunch")).relaunch();
  // Not in Node's default place, the temporary folder, which a sandbox may be granted.
  process.getBuiltinModule("node:module").enableCompileCache(`${cacheFolder()}/compiled`);
  lendPeers(import.meta.filename);
  process.exitCode = await (await load()).main(process.argv.slice(2));
}
