// The same promises hold on a machine where writes cannot be traced.
import { afterAll } from "vitest";

process.env.FAIRLEAD_TRACE_WRITES = "0";
afterAll(() => {
  delete process.env.FAIRLEAD_TRACE_WRITES;
});
await import("./git-guard.test.ts");
await import("./hard-links.test.ts");
