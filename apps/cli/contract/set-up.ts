// Installs llama.cpp and the model into the checkout's .toolchain, unless they are there.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { once } from "../../../packages/launcher/src/once.mjs";
import { runStep } from "../../../packages/launcher/src/processes.mjs";

const home = join(import.meta.dirname, "../../../.toolchain");
const prefix = join(home, "llama");
const CONDA_PACKAGES = ["llama.cpp=9222=cpu*", "python=3.13", "pip"];
const PYTHON_PACKAGES = ["gguf>=0.17,<1", "huggingface_hub>=1,<3", "safetensors>=0.6,<1"];

export const SERVER = join(prefix, "bin/llama-server");
export const MODEL_FILE = join(home, "smollm2-135m-instruct.gguf");

export async function setup(): Promise<void> {
  const place = { cwd: home, env: { ...process.env, HF_HOME: join(home, "huggingface") } };
  const python = join(prefix, "bin/python");
  await once(`${prefix}.stamp`, [...CONDA_PACKAGES, ...PYTHON_PACKAGES].join(" "), async () => {
    console.error("fairlead: installing llama.cpp into .toolchain/");
    rmSync(prefix, { recursive: true, force: true });
    const flags = ["--quiet", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
    await runStep("micromamba", ["create", ...flags, ...CONDA_PACKAGES], place);
    await runStep(python, ["-m", "pip", "install", "--quiet", "--root-user-action=ignore", ...PYTHON_PACKAGES], place);
  });
  const converter = join(import.meta.dirname, "to_gguf.py");
  await once(`${MODEL_FILE}.stamp`, readFileSync(converter, "utf8"), async () => {
    console.error("fairlead: downloading the model (270 MB) from huggingface.co into .toolchain/");
    await runStep(python, [converter, MODEL_FILE], place);
  });
}
