import { z } from "zod";

export const MAX_FRAME_BYTES: number = 64 * 2 ** 20;
/** The shell that preloads modules, and that new shells are forked from. */
export const TEMPLATE = 0;

const outcome = { cell: z.int(), repr: z.string().optional(), error: z.string().optional() };

// A cell can forge any of these frames, so each is parsed here and then checked against what the host is waiting for.
const shellFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("done"), ...outcome }),
  z.object({ type: z.literal("checkpoint_failed"), ...outcome }),
  z.object({ type: z.literal("out_of_memory"), ...outcome }),
  z.object({ type: z.literal("call"), cell: z.int(), id: z.int(), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal("cancel"), id: z.int() }),
  z.object({ type: z.literal("display"), data: z.record(z.string(), z.string()) }),
  z.object({ type: z.literal("background"), text: z.string() }),
  z.object({ type: z.literal("fork_failed"), shell: z.int(), error: z.string() }),
]);

export const relayFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready"), python: z.string(), version: z.string() }),
  z.object({ type: z.literal("attached"), shell: z.int() }),
  z.object({ type: z.literal("exited"), shell: z.int(), cause: z.string(), restoring: z.boolean() }),
  z.object({
    type: z.literal("output"),
    shell: z.int(),
    stream: z.enum(["stdout", "stderr", "background"]),
    data: z.string(),
  }),
  z.object({ type: z.literal("frame"), shell: z.int(), frame: shellFrame }),
]);

export type ShellFrame = z.infer<typeof shellFrame>;
export type CallFrame = Extract<ShellFrame, { type: "call" }>;
export type EndFrame = Extract<ShellFrame, { type: "done" | "checkpoint_failed" }>;
export type RelayFrame = z.infer<typeof relayFrame>;
export type ShellNews = Exclude<RelayFrame, { type: "ready" }>;

/** The relay routes by the first key: `command` is read by a shell between cells, `reply` during one. */
export type HostFrame =
  | { type: "interrupt" | "interrupt_group" | "kill" | "close"; shell: number }
  | { command: number; type: "exec"; cell: number; code: string; checkpoint: boolean; tools?: unknown }
  | { command: number; type: "fork"; shell: number }
  | { reply: number; type: "fork"; shell: number }
  | { reply: number; type: "result"; id: number; value?: unknown; parts?: unknown; error?: string };
