import type { Settings } from "@fairlead/cli-kit";
import type { Price } from "@fairlead/llm-sse-bridge";

export interface Flags extends Pick<Settings, "model" | "baseUrl" | "apiKeyEnv" | "headers"> {
  instructions: string;
  context?: string;
  input?: string;
  format?: "jsonl" | "csv";
  field?: string[];
  keep?: string[];
  encoding?: string;
  out?: string;
  outFormat?: "jsonl" | "csv";
  outDelimiter?: "comma" | "semicolon" | "tab";
  price?: Price;
  maxCost?: number;
  schema?: string;
  nativeSchema?: boolean;
  concurrency?: number;
  timeout: number;
  retries: number;
  maxOutputTokens?: number;
  effort?: string;
  cacheKey: boolean;
  login?: boolean;
  command?: string;
}
