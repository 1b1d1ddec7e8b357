import { serve } from "../serve/serve.ts";
import { browserScript, TASK, TEST_COMMAND } from "./script.ts";
import { setStage } from "./stage.ts";

/** An ordinary `serve`, with one session begun. Its tests and reads need no approval, so that it stops at the edit. */
export async function serveDemo({ json, port }: { json?: boolean; port?: number }): Promise<void> {
  await using stage = await setStage(browserScript);
  console.error("The model in this demo is a scripted stand-in on loopback, with a made-up price. All else is real.");
  console.error(
    "In the page, approve the edit, read the changes, and undo them. Ctrl-C ends it, and removes its files.",
  );
  await serve(
    { ...stage.flags, json, port, ask: true, trustReads: true, price: { input: 3, output: 15 } },
    {
      first: { name: "demo", message: TASK },
      approve: ({ arguments: input }) => input.command === TEST_COMMAND || { wait: true },
    },
  );
}
