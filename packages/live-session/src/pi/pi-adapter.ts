import type { Agent, AgentOptions, AgentMessage as PiMessage, StreamFn } from "@earendil-works/pi-agent-core";
import {
  type Api,
  type AssistantMessage,
  clampThinkingLevel,
  type Message,
  type Model,
  type ModelThinkingLevel,
  type ToolResultMessage,
} from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import { saysOverflow, saysRateLimit, windowNamedIn } from "@fairlead/llm-sse-bridge/providers";
import type { AgentAdapter, AgentMessage, AgentSetup } from "../runner/adapter.ts";
import { planCompaction, withoutOldImages } from "./compaction.ts";
import { RequestRepairs } from "./request-repairs.ts";
import { summarise } from "./summary.ts";
import { PiTools } from "./tools.ts";
import { emptyFaultyArguments, isFailedReply, repairTranscript } from "./transcript.ts";

/** Times in a row that a request may turn out too long. Each makes the next one smaller. */
const MAX_OVERFLOWS = 4;
const SMALLEST_WINDOW = 1024;
/** The newest models refuse a request that ends with their own reply, so a paused turn goes on after a message. */
const GO_ON = "[Your turn was paused. Go on where you left off.]";

const REQUIRED_METHODS = ["prompt", "steer", "abort", "subscribe"] as const;

/** A host's own agent need have no more of pi's than this. */
type PiLike = Pick<Agent, (typeof REQUIRED_METHODS)[number]> &
  Partial<Pick<Agent, "continue" | "clearAllQueues">> & { state?: { messages?: PiMessage[] }; streamFn?: unknown };
export type PiClass = new (options: AgentOptions) => PiLike;

export interface PiParts {
  AgentClass: PiClass;
  model: Model<Api>;
  token: string;
  streamFn: StreamFn;
  /** A host's own class keeps the stream function that it brings, and may change a tool's arguments. */
  isHostsOwn?: boolean;
}

/** Drives a pi `Agent`, 0.80 or 1.10 style. */
export class PiAdapter implements AgentAdapter {
  transcript?: () => readonly unknown[];
  restore?: (entries: readonly unknown[]) => void;
  resume?: () => Promise<void>;
  /** pi's own agent has only the host's tools. */
  readonly announcesCalls: true | undefined;
  readonly #setup: AgentSetup;
  readonly #parts: PiParts;
  readonly #agent: PiLike;
  readonly #repairs: RequestRepairs;
  readonly #thinking: ModelThinkingLevel;
  /** The system message, for a pi that keeps it in the transcript. */
  readonly #preamble: PiMessage[];
  /** This run's steers, in pi's form. */
  readonly #steers = new Map<AgentMessage, { message: PiMessage; isTaken: boolean }>();
  #announcesMessages = false;
  #lastReply: PiMessage | undefined;
  /** pi's loop keeps every message until it ends, so after a summary it is ended and begun again. */
  #isLoopOutdated = false;
  #isLoopPaused = false;
  /** Lowered when the provider shows that the real window is smaller than the one it was said to have. */
  #windowTokens: number;
  #overflows = 0;

  constructor(setup: AgentSetup, parts: PiParts) {
    const { model, token } = parts;
    this.#setup = setup;
    this.#parts = parts;
    this.announcesCalls = !parts.isHostsOwn || undefined;
    this.#windowTokens = model.contextWindow;
    this.#repairs = new RequestRepairs(model);
    // Some models cannot stop thinking, and would think as hard as they like if they were told nothing.
    const { thinking = "off" } = setup.model;
    this.#thinking = thinking === "off" ? clampThinkingLevel(model, thinking) : thinking;
    const tools = new PiTools(setup, { passesOwnArguments: !parts.isHostsOwn });
    const agent = construct(parts, {
      initialState: {
        systemPrompt: setup.system,
        model,
        tools: tools.list,
        thinkingLevel: this.#thinking,
      },
      getApiKey: () => token,
      toolExecution: setup.tools.some((tool) => tool.parallel) ? "parallel" : "sequential",
      steeringMode: "all",
      onPayload: (payload) => this.#repairs.payload(payload, this.#messages as Message[]),
      onProviderStreamEvent: (event) => this.#repairs.streamEvent(event),
      finishTurn: ({ toolResults }) => this.#finishTurn(toolResults),
      transformContext: async (messages, signal) => this.#repairs.context(await this.#fitWindow(messages, signal)),
    });
    const missing = REQUIRED_METHODS.filter((name) => typeof agent[name] !== "function");
    if (missing.length > 0) throw new Error(`The Agent class has no method ${missing.join(", ")}`);
    this.#agent = agent;
    this.#preamble = this.#messages.filter((message) => message.role === "system");
    agent.subscribe((event) => {
      if (event.type === "message_end") this.#onMessage(event.message);
      tools.watch(event);
    });

    if (!Array.isArray(agent.state?.messages)) return;
    this.transcript = () => {
      const entries = this.#messages.filter((message) => !this.#preamble.includes(message));
      // pi's own agent never changes a message that has ended, so a checkpoint need not compare it again.
      if (!parts.isHostsOwn) for (const entry of entries) Object.freeze(entry);
      return entries;
    };
    this.restore = (entries) => (this.#messages = [...this.#preamble, ...(entries as PiMessage[])]);
    if (agent.continue) this.resume = () => this.#run(() => agent.continue?.());
  }

  prompt(message: AgentMessage): Promise<void> {
    return this.#run(() =>
      message.parts || message.compacts ? this.#agent.prompt(userMessage(message)) : this.#agent.prompt(message.text),
    );
  }

  steer(steer: AgentMessage): void {
    const message = userMessage(steer);
    this.#steers.set(steer, { message, isTaken: false });
    this.#agent.steer(message);
  }

  abort(): void {
    this.#isLoopPaused = false;
    this.#agent.abort();
  }

  retract(steers: readonly AgentMessage[]): void {
    const unwanted = new Set(steers.map((steer) => this.#steers.get(steer)?.message));
    this.#steers.clear();
    if (steers.length === 0) return;
    this.#agent.clearAllQueues?.();
    this.#messages = this.#messages.filter((message) => !unwanted.has(message));
  }

  get #messages(): PiMessage[] {
    return this.#agent.state?.messages ?? [];
  }

  set #messages(messages: PiMessage[]) {
    if (this.#agent.state?.messages) this.#agent.state.messages = messages;
  }

  /** pi resolves even when the model failed; the failure is in its last message. */
  async #run(start: () => Promise<void> | undefined): Promise<void> {
    this.#lastReply = undefined;
    const before = this.#messages.at(-1);
    let last: PiMessage | undefined;
    try {
      await this.#loopUntilDone(start);
    } finally {
      last = this.#lastReply ?? (this.#messages.at(-1) === before ? undefined : this.#messages.at(-1));
      this.#messages = repairTranscript(this.#messages);
    }
    // This agent does not report which steers it took. Assume that it took them all, rather than send one twice.
    if (!this.#announcesMessages) for (const steer of this.#steers.keys()) this.#setup.onSteerTaken(steer);
    if (!isFailedReply(last)) return;
    if (this.#shrinkWindow(last)) return this.#run(() => this.#agent.continue?.());
    this.#overflows = 0;
    throw new Error(last.errorMessage ?? "The model call failed");
  }

  async #loopUntilDone(start: () => Promise<void> | undefined): Promise<void> {
    this.#isLoopOutdated = false;
    await start();
    while (this.#isLoopPaused) {
      this.#isLoopOutdated = this.#isLoopPaused = false;
      await this.#agent.continue?.();
    }
  }

  #finishTurn(toolResults: readonly ToolResultMessage[]): { action: "end" } | undefined {
    if (!this.#isLoopOutdated || !this.resume || toolResults.length === 0) return undefined;
    // After a `submit` the loop may end by itself, so it is not paused.
    if (toolResults.some(({ toolName }) => this.#setup.tools.some((tool) => tool.endsRun && tool.name === toolName)))
      return undefined;
    this.#isLoopPaused = true;
    return { action: "end" };
  }

  #onMessage(message: PiMessage): void {
    if (message.role === "assistant") {
      this.#lastReply = message;
      if (!isFailedReply(message)) this.#overflows = 0;
      emptyFaultyArguments(message);
      this.#repairs.reply(message);
      if (message.rawStopReason === "pause_turn") this.#agent.steer(userMessage({ text: GO_ON }));
    }
    if (message.role !== "user") return;
    this.#announcesMessages = true;
    for (const [steer, entry] of this.#steers) {
      const isCopy = message.timestamp === entry.message.timestamp && sameContent(message, entry.message);
      if (entry.isTaken || (entry.message !== message && !isCopy)) continue;
      this.#steers.set(steer, { message, isTaken: true });
      return this.#setup.onSteerTaken(steer);
    }
  }

  /** True if the request was too long, and the next one will be shorter. */
  #shrinkWindow(failed: AssistantMessage): boolean {
    const { errorMessage = "" } = failed;
    if (saysRateLimit(errorMessage) || (!isContextOverflow(failed) && !saysOverflow(errorMessage))) return false;
    if (!this.#setup.compact || !this.resume || ++this.#overflows > MAX_OVERFLOWS) return false;
    const { model } = this.#parts;
    const messages = this.#messages as Message[];
    const named = windowNamedIn(errorMessage) ?? Number.POSITIVE_INFINITY;
    const isNews = named < model.contextWindow && named >= SMALLEST_WINDOW;
    if (isNews) {
      // pi leaves room for the reply within this, which may be all that was missing.
      model.contextWindow = named;
      this.#windowTokens = Math.min(this.#windowTokens, named);
      return true;
    }
    const windowTokens = Math.min(this.#windowTokens, Math.floor(estimateContextTokens(messages).tokens * 0.9));
    if (!planCompaction(messages, windowTokens)) return false;
    this.#windowTokens = windowTokens;
    return true;
  }

  async #fitWindow(messages: PiMessage[], signal: AbortSignal | undefined): Promise<PiMessage[]> {
    if (!this.restore) return messages;
    const lighter = withoutOldImages(this.#messages as Message[]);
    if (lighter) this.#messages = lighter;
    const plan = this.#setup.compact && planCompaction(this.#messages as Message[], this.#windowTokens);
    const reasoning = this.#thinking === "off" ? undefined : this.#thinking;
    const compacted =
      plan && (await this.#setup.compact?.(() => summarise(plan, { ...this.#parts, reasoning, signal })));
    if (compacted) this.restore(compacted);
    if (lighter || compacted) this.#isLoopOutdated = true;
    // pi's loop keeps a copy of its own, which still holds what was taken out.
    return this.#isLoopOutdated ? this.#messages.slice() : messages;
  }
}

/** pi 0.80 falls back on a stream function of its own, and keeps it in `streamFn`. Later ones must be given one. */
function construct({ AgentClass, streamFn, isHostsOwn }: PiParts, options: Omit<AgentOptions, "streamFn">): PiLike {
  try {
    const agent = isHostsOwn ? new AgentClass(options as AgentOptions) : undefined;
    if (typeof agent?.streamFn === "function") return agent;
  } catch {
    // If the cause was another, it is thrown again below.
  }
  return new AgentClass({ ...options, streamFn });
}

function userMessage({ text, parts = [{ type: "text", text }], compacts }: AgentMessage): PiMessage {
  return { role: "user", content: [...parts], timestamp: Date.now(), ...(compacts && { compacts }) };
}

function sameContent(a: PiMessage, b: PiMessage): boolean {
  return "content" in a && "content" in b && JSON.stringify(a.content) === JSON.stringify(b.content);
}
