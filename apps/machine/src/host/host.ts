import { toPiModel } from "@fairlead/live-session/pi-requests";
import { startBridge } from "@fairlead/llm-sse-bridge";
import { machineTools, meter, messageSchema, type Recorder } from "@fairlead/machine-core";
import { defineTool, serveTools, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import type { Setup } from "../link.ts";
import { withExactCalls } from "./exact-calls.ts";
import { shellAction } from "./shell-action.ts";
import { type CommandOptions, createCommands, greeting } from "./slash-commands.ts";

export interface HostOptions extends CommandOptions {
  evaluate: boolean;
  prompt: string | undefined;
}

/** All that pi is connected to: the model's bridge, the tools, and the actions that record and grade. */
export interface Host extends AsyncDisposable {
  readonly url: string;
  readonly token: string;
  readonly setup: Setup;
  /** True if a run could not be stored, or a slash command or a grader failed. */
  readonly hasFailed: boolean;
  /** Stores the exchange that pi left unfinished, if there is one. */
  finish(wasStopped: boolean): Promise<void>;
}

const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

export async function startHost(options: HostOptions): Promise<Host> {
  const { machine, model, store, sandbox, interactive, evaluate } = options;
  const metered = meter(model.upstream, { price: model.profile.price });
  let recorder: Recorder | undefined;
  let hasFailed = false;

  const context = { sandbox, interactive, conversation: () => recorder?.conversation() ?? [] };
  const tools = machineTools(machine, context).map((tool, index) =>
    typeof machine.tools[index] === "string" ? tool : withProgressLines(tool),
  );

  async function finish(isAborted: boolean): Promise<{ isGradable: boolean }> {
    const ending = recorder;
    recorder = undefined;
    try {
      const run = await ending?.finish({ ...metered.take(), stopReason: isAborted ? "aborted" : undefined });
      return { isGradable: run !== undefined && run.stopReason !== "aborted" && run.stopReason !== "error" };
    } catch (error) {
      hasFailed = true;
      throw error;
    }
  }

  const commands = createCommands(options, () => (hasFailed = true));
  const messages = z.array(messageSchema);
  const actions = [
    action("setup", z.object({}), () => setup),
    action("begin", z.object({ session: z.string(), input: z.string(), history: messages }), (start) => {
      recorder = store.begin({ ...start, machine, tools, interactive, model: model.name });
      return recorder.id;
    }),
    action("add", z.object({ message: messageSchema }), ({ message }) => recorder?.add(message)),
    action("end", z.object({ aborted: z.boolean() }), ({ aborted }) => finish(aborted)),
    shellAction(sandbox),
    ...commands.actions,
  ];

  const exact = withExactCalls(metered.upstream, tools);
  const bridge = await startBridge({ upstream: exact.upstream, maxBodyBytes: MAX_MESSAGE_BYTES });
  const setup: Setup = {
    name: machine.name,
    instructions: machine.instructions,
    prompt: options.prompt,
    model: toPiModel({ ...model.profile, api: model.upstream.api }, { baseUrl: bridge.baseUrl, provider: "machine" }),
    bridgeToken: bridge.token,
    thinking: model.profile.thinking ?? "off",
    tools: tools.map(({ name }) => name),
    evaluate,
    greeting: greeting(options),
  };
  const server = await serveTools({ tools: exact.tools, actions, maxBodyBytes: MAX_MESSAGE_BYTES }).catch(
    async (error: unknown) => {
      await bridge.close();
      throw error;
    },
  );
  return {
    url: server.url,
    token: server.token,
    setup,
    get hasFailed() {
      return hasFailed;
    },
    async finish(wasStopped) {
      // First, so that a model call in flight is counted.
      await bridge.close();
      await finish(wasStopped);
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([server.close(), bridge.close()]);
      await commands.close();
    },
  };
}

function action<Input extends z.ZodType>(
  name: string,
  input: Input,
  execute: (input: z.output<Input>) => unknown,
): Tool {
  return defineTool({ name, description: "", input, execute });
}

/** A machine's own tools report steps, one to a line, where `bash` reports a stream. */
function withProgressLines(tool: Tool): Tool {
  return {
    ...tool,
    execute: (input, context) =>
      tool.execute(input, { ...context, progress: (text) => context.progress(String(text).replace(/\n?$/, "\n")) }),
  };
}
