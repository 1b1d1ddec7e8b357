// The part of DeepSeek Harness that this plugin uses. dsh supplies all of it at run time, so nothing of dsh is imported.

/** The name that dsh knows this plugin by. */
export const name = "fairlead-python";

export type Block = { type: "text"; text: string } | { type: "image"; attachment: unknown };

export interface LogEvent {
  type: string;
  data: unknown;
}

export interface Agent {
  options: { provider?: string; model?: string };
  session: {
    /** Has the version of the log's format. */
    header: { version: number };
    /** Until 0.1.2, which has `snapshotEvents` instead. */
    events?: readonly LogEvent[];
    snapshotEvents?(): readonly LogEvent[];
    append(type: string, data: object): unknown;
    requestHeader(): { config?: { provider?: string; model?: string } } | undefined;
  };
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Call {
  callId: string;
  rootCallId: string;
  name: string;
  arguments: unknown;
  agent?: Agent;
  /** The token of the call that made this one. Absent if the model made it. */
  parent?: symbol;
  signal: AbortSignal;
}

export interface RunningCall extends Call {
  token: symbol;
  deferContext(message: unknown): void;
  concludeTurn(): void;
}

export interface CallResult {
  isError: boolean;
  value?: unknown;
  error?: { message: string };
  content: Block[];
  additionalContexts?: unknown[];
  concludesTurn?: true;
}

export interface ToolDefinition extends ToolSchema {
  output: { schema: Record<string, unknown>; render(input: unknown, value: Block[]): Block[] };
  execute(input: unknown, call: RunningCall): Promise<unknown>;
}

export interface Policy {
  mode: "read-only" | "workspace-write" | "danger-full-access";
  workspaceRoot: string;
}

interface Services {
  sandboxPolicy: { resolve(request: { session?: Agent["session"] }): Policy };
  attachments: { saveImage(image: { data: Uint8Array; mediaType: string }): Promise<unknown> };
  llm: {
    resolveModelInfo(provider: string, model: string, signal: AbortSignal): Promise<{ inputModalities?: string[] }>;
  };
}

export interface Assembly {
  tools: ToolSchema[];
}

export interface DshContext {
  tools: {
    register(tool: ToolDefinition): unknown;
    get(name: string, agent?: Agent): ToolDefinition | undefined;
    schemas(agent?: Agent): ToolSchema[];
    execute(call: Call): Promise<CallResult>;
    executionMode(call: Call): { kind: "parallel" | "exclusive" };
    guard(refuse: (call: Call) => string | undefined): unknown;
  };
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  on(event: "agent/disposed", listener: (payload: { agent: Agent }) => unknown): unknown;
  on(
    event: "system-prompt/assemble",
    listener: (assembly: Assembly, context: { scope?: Agent }, next: () => Promise<Assembly>) => Promise<Assembly>,
  ): unknown;
  effect(setUp: () => () => Promise<void>): unknown;
}
