// A host that is to be killed: at a "!" in a reply, or in the step "fatal". Its arguments are the model's address and a folder.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { openAgentSession } from "@fairlead/live-session/framework";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { z } from "zod";

const [, , baseUrl, folder = ""] = process.argv;
const die = () => process.kill(process.pid, "SIGKILL");

export const step = z.object({ step: z.string() });

export function work(input: { step: string }): string {
  appendFileSync(join(folder, "work"), `${input.step}\n`);
  if (input.step === "fatal") die();
  return "done";
}

export async function host(agent: AgentFactory): Promise<void> {
  const session = await openAgentSession(agent, {
    name: "s",
    path: join(folder, "sessions.db"),
    upstream: httpUpstream({ api: "openai-chat", baseUrl }),
    model: "m",
    onEvent: (event) => event.type === "text_delta" && event.text.includes("!") && die(),
  });
  console.log(JSON.stringify(await session.prompt("go", { id: "task" })));
  await session.close();
}
