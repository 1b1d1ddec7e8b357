import { isSupported } from "@fairlead/launcher/supported";
import { lendPeers } from "./lend-peers.ts";

/** An app's whole `bin`. The app is loaded only on a Node that can parse it; on any other, a better Node is found. */
export async function launch(load: () => Promise<{ main(args: string[]): Promise<number> }>): Promise<void> {
  if (!isSupported(process.versions.node)) return (await import("@fairlead/launcher/relaunch")).relaunch();
  lendPeers(import.meta.filename);
  process.exitCode = await (await load()).main(process.argv.slice(2));
}
