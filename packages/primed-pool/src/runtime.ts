// What a provider must offer the pool. Runtimes fail with `DecisionError`, and settle soon after their signal aborts:
// the pool answers its caller at once, but holds the slot until then.

export type JsonSchema = Record<string, unknown>;

export interface Tokens {
  /** Prompt tokens that were neither read from the cache nor written to it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** What the provider says that they cost, in dollars. Absent if it does not say. */
  cost?: number;
}

export interface LimitWindow {
  id: string;
  /** 0 to 100. */
  usedPercent: number;
  /** Epoch milliseconds. */
  resetsAt?: number;
  windowMinutes?: number;
}

export interface LimitReport {
  windows: LimitWindow[];
  blocked?: boolean;
  /** When the block lifts. Default: the latest reset of the windows that are used up. */
  resetsAt?: number;
  plan?: string;
}

export type ProcessEvent = { type: "process_started" | "process_exited"; pid: number };

export interface RuntimeHost {
  /** Limits seen in passing, such as in response headers. */
  reportLimits(report: LimitReport): void;
  emit(event: ProcessEvent): void;
}

/** The part of the prompt that all of a key's decisions share. */
export interface Prefix {
  key: string;
  instructions: string;
  /** Empty when there is none. */
  context: string;
}

export interface Turn {
  /** The input, followed by the answer's schema where there is one. */
  text: string;
  /** For runtimes that can also have the provider enforce it. */
  outputSchema?: JsonSchema;
}

export interface Answer {
  content: string;
  /** Set when the model stopped early or refused: why. */
  incomplete?: string;
  tokens?: Tokens;
  nativeUsage?: unknown;
  model?: string;
  turnId?: string;
}

/** A clean copy of the primed state. The pool calls either `run` or `discard`, once. */
export interface Branch {
  threadId?: string;
  run(turn: Turn, signal: AbortSignal): Promise<Answer>;
  discard(): void;
}

export interface PrimedSession {
  /** What the primer cost. */
  primer?: Tokens;
  /**
   * Present where every request writes the cache. No primer is needed then: the pool sends a key's first decision
   * alone. This writes the cache without a decision, for `pool.prime`. The others wait for that decision, for up to
   * half of their deadline.
   */
  warm?(signal: AbortSignal): Promise<Tokens | undefined>;
  /** Sends no input. Fails with `session_lost` when the key must be primed again. */
  branch(signal: AbortSignal): Promise<Branch>;
  release(): Promise<void>;
}

export interface Driver {
  name: string;
  /** The pool's default. */
  maxConcurrent: number;
  /** How long the provider keeps a prefix that nobody reads. */
  cacheTtlMs: number;
  /** A prefix that went uncached and is shorter than this is reported as too short. */
  minCacheTokens: number;
  /** Masked in every error, since providers and programs repeat them. */
  secrets?: readonly (string | null | undefined)[];
  open(prefix: Prefix, signal: AbortSignal): Promise<PrimedSession>;
  /** Resolves with nothing where the account has no limits to ask for. */
  readLimits?(signal: AbortSignal): Promise<LimitReport | undefined>;
  processes?(): { running: number; spare: number };
  /** Called once, after every session was released. */
  close?(): Promise<void>;
}

/** Called once by each pool that uses it. */
export type Runtime = (host: RuntimeHost) => Driver;
