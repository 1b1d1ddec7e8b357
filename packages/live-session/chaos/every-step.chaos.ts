// A crash of the runner, and of the host, at every step of a session. `npm test` tries a sample of these steps.
import assert from "node:assert/strict";
import { sweepCrashes } from "../test/support/crash-sweep.ts";

for (const agent of ["pi", "concurrent"] as const) {
  for (const victim of ["runner", "host"] as const) {
    const { crashed } = await sweepCrashes(agent, victim);
    console.log(`The ${agent} agent survived ${crashed} crashes of the ${victim}`);
    assert.ok(crashed > 60, "too few of the crashes came about");
  }
}
process.exit(0);
