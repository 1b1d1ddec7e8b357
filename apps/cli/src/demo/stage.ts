import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { type Script, type ScriptedModel, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import type { SessionFlags } from "../session/flags.ts";

const KEY_VARIABLE = "FAIRLEAD_DEMO_KEY";
const DUMMY_KEY = "dummy-key-of-the-demo";

interface Stage extends AsyncDisposable {
  model: ScriptedModel;
  flags: SessionFlags & { workspace: string; state: string };
}

/** A scratch copy of a project with a failing test, a scripted model, and the flags that join them. */
export async function setStage(script: Script): Promise<Stage> {
  const model = await startScriptedModel({ script, apiKey: DUMMY_KEY });
  const scratch = mkdtempSync(join(tmpdir(), "fairlead-demo-"));
  const project = join(scratch, "project");
  cpSync(join(import.meta.dirname, "demo-project"), project, { recursive: true });
  process.env.PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  process.env[KEY_VARIABLE] = DUMMY_KEY;
  return {
    model,
    flags: {
      model: "openai/scripted-stand-in",
      baseUrl: model.baseUrl,
      apiKeyEnv: KEY_VARIABLE,
      workspace: project,
      state: join(scratch, "state"),
      ignoresConfig: true,
      // The script is ours, and so is every command in it.
      isolation: "auto",
    },
    [Symbol.asyncDispose]: () => model.close().finally(() => rmSync(scratch, { recursive: true, force: true })),
  };
}
