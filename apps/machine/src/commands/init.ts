import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@fairlead/cli-kit";
import type { Command } from "commander";
import { machineFiles, MACHINES_DIR } from "../places.ts";

const INTENT = "Answers questions about the files in this folder";
const INSTRUCTIONS = "Answer briefly. Look at the files before you say anything about them.";
const QUESTION = "Is every claim in the answer backed by what the tools returned?";

const yamlMachine = (name: string, model: string): string => `name: ${name}
intent: ${INTENT}
model: ${model}
instructions: |-
  ${INSTRUCTIONS}
tools: [bash, read] # also: write, edit
rubric:
  - name: grounded
    weight: 2
    judge: ${QUESTION}
  - name: brief
    command: test "$(wc -w)" -le 150
`;

const moduleMachine = (name: string, model: string): string => `import { defineMachine } from "@fairlead/machine-core";
import { defineTool } from "@fairlead/tool-stream";
import { z } from "zod";

export default defineMachine({
  name: ${name},
  intent: "${INTENT}",
  model: ${model},
  instructions: "${INSTRUCTIONS}",
  tools: [
    "bash",
    "read",
    defineTool({ name: "now", description: "Gives the time", input: z.object({}), execute: () => new Date().toISOString() }),
  ],
  rubric: [
    { name: "grounded", weight: 2, judge: "${QUESTION}" },
    { name: "brief", code: (run) => run.output.split(/\\s+/).length <= 150 },
  ],
});
`;

const CASES = `- name: finds a setting
  input: Which port does the server use?
  files:
    server.conf: |
      port = 8417
  expected: "8417"
`;

export function addInit(program: Command): void {
  program
    .command("init")
    .description(`write a new machine and a file of cases into ${MACHINES_DIR}/`)
    .argument("[name]", "letters, digits, _ and -", "assistant")
    .option("-m, --model <API/ID>", "the model", "openai-responses/gpt-5.6-sol")
    .option("--ts", "write a TypeScript module, which can have tools and graders of its own")
    .action((name: string, { model, ts }: { model: string; ts?: boolean }) => {
      if (!/^\w[\w-]{0,63}$/.test(name)) throw new UsageError("A name has up to 64 letters, digits, _ or -");
      if (program.commands.some((command) => command.name() === name)) {
        throw new UsageError(`"${name}" is a command: choose another name`);
      }
      if (!/^[\w-]+\/\S+$/.test(model))
        throw new UsageError("--model takes API/ID, such as openai-responses/gpt-5.6-sol");
      const machineFile = join(MACHINES_DIR, `${name}.${ts ? "ts" : "yaml"}`);
      const casesFile = join(MACHINES_DIR, `${name}.cases.yaml`);
      const taken = [...machineFiles(name), casesFile].find((path) => existsSync(path));
      if (taken) throw new UsageError(`${taken} already exists: choose another name`);

      mkdirSync(MACHINES_DIR, { recursive: true });
      const source = (ts ? moduleMachine : yamlMachine)(JSON.stringify(name), JSON.stringify(model));
      writeFileSync(machineFile, source, { flag: "wx" });
      writeFileSync(casesFile, CASES, { flag: "wx" });
      console.log(`Wrote ${machineFile} and ${casesFile}. Next:`);
      console.log(`  fairlead machine ${name}\n  fairlead machine eval ${name} ${casesFile}`);
    });
}
