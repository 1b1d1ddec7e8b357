// An adapter for the AI SDK's tool loop, over Chat Completions. It survives a kill like any other.
import { createOpenAI } from "@ai-sdk/openai";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { jsonSchema, type ModelMessage, streamText, tool } from "ai";

export const aiSdkAgent: AgentFactory = ({ system, tools: specs, model, endpoint, callTool }) => {
  const provider = createOpenAI({ baseURL: endpoint.baseUrl, apiKey: endpoint.token, fetch: endpoint.fetch });
  const tools = Object.fromEntries(
    specs.map(({ name, description, inputSchema }) => [
      name,
      tool({
        description,
        inputSchema: jsonSchema<Record<string, unknown>>(inputSchema),
        execute: async (input, { toolCallId }) => (await callTool({ name, arguments: input, id: toolCallId })).content,
      }),
    ]),
  );
  let messages: ModelMessage[] = [];
  let isAborted = false;

  // One step a call, so that `messages` is whole whenever the model is asked: that is when it is checkpointed.
  async function resume(): Promise<void> {
    isAborted = false;
    while (!isAborted && messages.at(-1)?.role !== "assistant") {
      let failure: unknown;
      const onError = ({ error }: { error: unknown }): void => {
        failure = error;
      };
      const step = streamText({
        model: provider.chat(model.id),
        system: system || undefined,
        messages,
        tools,
        maxRetries: 0,
        onError,
      });
      const { messages: added } = await step.response;
      if (failure) throw failure;
      if (added.length === 0) return;
      messages = [...messages, ...added];
    }
  }

  return {
    prompt({ text, parts }) {
      const content = parts?.map((part) =>
        part.type === "text" ? part : ({ type: "file", data: part.data, mediaType: part.mimeType } as const),
      );
      messages = [...messages, { role: "user", content: content ?? text }];
      return resume();
    },
    // The session itself ends the model call and the tool calls that are in flight.
    abort() {
      isAborted = true;
    },
    transcript: () => messages,
    restore(entries) {
      messages = entries as ModelMessage[];
    },
    resume,
  };
};
