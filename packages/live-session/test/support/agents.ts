// Agents other than pi, written as a harness author would write them, over Chat Completions.
import type { AgentAdapter, AgentFactory, AgentSetup } from "../../src/runner.ts";

export interface ChatMessage {
  role: string;
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export const user = (content: string): ChatMessage => ({ role: "user", content });

export interface Kit {
  /** The transcript, to be added to in place. */
  messages: ChatMessage[];
  /** How many agents the factory has made, this one included. */
  life: number;
  ask(messages: string | ChatMessage[], fields?: object): Promise<ChatMessage>;
  /** Runs all of a reply's calls at once. */
  runCalls(reply: ChatMessage): Promise<ChatMessage[]>;
  callTool: AgentSetup["callTool"];
  tools: object[];
}

/** `work` goes on from the transcript as it is. `transcript()` gives a copy of it each time. */
export function ownAgent(work: (kit: Kit) => Promise<unknown>, extra: Partial<AgentAdapter> = {}): AgentFactory {
  let lives = 0;
  return ({ endpoint, callTool, tools }) => {
    const kit: Kit = {
      messages: [],
      life: ++lives,
      callTool,
      tools: tools.map(({ name, inputSchema }) => ({ type: "function", function: { name, parameters: inputSchema } })),
      async ask(messages, fields) {
        const body = { model: "m", messages: typeof messages === "string" ? [user(messages)] : messages, ...fields };
        const url = `${endpoint.baseUrl}/chat/completions`;
        const text = await (await endpoint.fetch(url, { method: "POST", body: JSON.stringify(body) })).text();
        if (/^(data: )?{"error"/m.test(text)) throw new Error(text);
        if (!text.startsWith("data:")) return JSON.parse(text).choices[0].message;
        const deltas = Array.from(text.matchAll(/^data: ({.*)$/gm), ([, json]) => JSON.parse(json!).choices[0]?.delta);
        return { role: "assistant", content: deltas.map((delta) => delta?.content ?? "").join("") };
      },
      runCalls: ({ tool_calls = [] }) =>
        Promise.all(
          tool_calls.map(async ({ id, function: { name, arguments: json } }) => ({
            role: "tool",
            tool_call_id: id,
            content: (await callTool({ id, name, arguments: JSON.parse(json) })).content,
          })),
        ),
    };
    const resume = () => work(kit).then(() => {});
    return {
      prompt: ({ text }) => (kit.messages.push(user(text)), resume()),
      resume,
      abort() {},
      transcript: () => structuredClone(kit.messages),
      restore: (entries) => void kit.messages.splice(0, Infinity, ...(structuredClone(entries) as ChatMessage[])),
      ...extra,
    };
  };
}

/** The usual loop: one call at a time, until a reply calls no tool. */
export async function toolLoop({ messages, ask, runCalls, tools }: Kit, fields: object = {}): Promise<void> {
  while (messages.at(-1)?.role !== "assistant") {
    const reply = await ask(messages, { tools, ...fields });
    messages.push(reply, ...(await runCalls(reply)));
  }
}
