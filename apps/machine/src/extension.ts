// Runs inside pi, and hands the model, the tools and the record over to the machine's process.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { RequestRepairs } from "@fairlead/live-session/pi-requests";
import { createToolClient } from "@fairlead/tool-stream/client";
import { z } from "zod";
import { addCommands } from "./extension/commands.ts";
import { recordExchanges } from "./extension/recording.ts";
import { addTools } from "./extension/tools.ts";
import { HOST_VARIABLE, type Setup } from "./link.ts";

/** Very long, because a tool that blocks its process also stops the keep-alive ticks. Escape still ends the wait. */
const STALL_TIMEOUT_MS = 30 * 60_000;
const WATCH_MS = 500;

export default async function machineExtension(pi: ExtensionAPI): Promise<void> {
  const { url, token, pid } = z
    .object({ url: z.string(), token: z.string(), pid: z.number() })
    .parse(JSON.parse(process.env[HOST_VARIABLE] ?? "{}"));
  const host = createToolClient({ url, token, stallTimeoutMs: STALL_TIMEOUT_MS });
  const setup = (await host.action("setup")) as Setup;

  useMachineModel(pi, setup);
  // Only this hook sets the system prompt exactly. pi adds its own sections to a prompt given by flag.
  pi.on("before_agent_start", () => ({ systemPrompt: setup.instructions }));
  // pi trims what it reads from its stdin.
  pi.on("input", ({ text }) =>
    text === setup.prompt?.trim() ? { action: "transform", text: setup.prompt } : undefined,
  );
  repairRequests(pi, new RequestRepairs(setup.model));
  await addTools(pi, host);
  const runCommand = addCommands(pi, host, setup);
  recordExchanges(pi, host, async (context) => {
    if (setup.evaluate) await runCommand("score", context, { note: "", isAutomatic: true });
  });

  // With the machine's process gone, nothing would be answered or recorded.
  const watch = setInterval(() => {
    if (process.ppid !== pid) process.kill(process.pid, "SIGTERM");
  }, WATCH_MS).unref();
  pi.on("session_shutdown", () => clearInterval(watch));
}

function repairRequests(pi: ExtensionAPI, repairs: RequestRepairs): void {
  pi.on("context_with_system", ({ messages }) => ({ messages: repairs.context(messages) }));
  pi.on("before_provider_request", ({ payload }) => repairs.payload(payload));
  pi.on("provider_stream_event", ({ data }) => repairs.streamEvent(data));
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") repairs.reply(message);
  });
}

function useMachineModel(pi: ExtensionAPI, { model, bridgeToken }: Setup): void {
  const { provider, baseUrl, api } = model;
  pi.registerProvider(provider, { baseUrl, api, apiKey: bridgeToken, models: [model] });
  // Any other model would bypass the bridge, and be recorded under this model's name.
  pi.on("model_select", async (event, { ui, modelRegistry }) => {
    if (event.model.provider === provider && event.model.id === model.id) return;
    await pi.setModel(modelRegistry.find(provider, model.id) ?? model);
    ui.notify(`This machine stays on ${model.id}. To use another model, open it with --model`, "warning");
  });
}
