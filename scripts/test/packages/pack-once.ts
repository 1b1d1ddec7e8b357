import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { pack } from "../../lib/pack.mjs";

declare module "vitest" {
  interface ProvidedContext {
    scratch: string;
    tarballs: Record<string, string>;
  }
}

export default async function packOnce(project: TestProject) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "fairlead-packages-")));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  mkdirSync(join(scratch, "tmp"));
  project.provide("scratch", scratch);
  project.provide("tarballs", Object.fromEntries(await pack(join(scratch, "tarballs"), process.env)));
}
