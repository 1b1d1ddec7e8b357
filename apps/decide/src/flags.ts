import type { EndpointFlags } from "@fairlead/cli-kit";

export interface Flags extends EndpointFlags {
  instructions: string;
  context?: string;
  input?: string;
  format?: "jsonl" | "csv";
  field: string;
  encoding?: string;
  out?: string;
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
