// A host to be killed: it takes a harness's options as JSON, and a message.
import { openHarness } from "@fairlead/harness";
import { inProcessRunner } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";

const [options, message] = process.argv.slice(2);
const harness = await openHarness({ ...JSON.parse(options), runner: inProcessRunner(piAgent()) });
await harness.session.prompt(message);
await harness.close();
