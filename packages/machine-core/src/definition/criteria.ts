import { type Agrees, MAX_TIMER_MS, messageOf } from "@fairlead/internals";
import type { Sandbox } from "@fairlead/sandbox";
import { z } from "zod";
import type { Run } from "../runs/run.ts";

export const text = z.string().regex(/\S/, "must not be blank");
export const label = text.max(200).regex(/^\P{Cc}*$/u, "must be one line");
export const callback = <T>(): z.ZodCustom<T, T> =>
  z.custom<T>((value) => typeof value === "function", "must be a function, which needs a TypeScript machine");

/** From 0 to 1; true is 1. */
export type Grade = boolean | number | { score: boolean | number; reason?: string };
export type CodeGrader = (run: Run, context: { sandbox: Sandbox; signal: AbortSignal }) => Grade | Promise<Grade>;

const GRADERS = ["contains", "regex", "command", "judge", "code"] as const;

const criterionSchema = z
  .strictObject({
    name: label,
    weight: z.number().positive().optional(),
    contains: z.string().min(1).optional(),
    regex: z.union([z.string().min(1), z.instanceof(RegExp)], "must be text or a RegExp").optional(),
    command: text.optional(),
    judge: text.optional(),
    code: callback<CodeGrader>().optional(),
    ignoreCase: z.boolean().optional(),
    not: z.boolean().optional(),
    timeoutMs: z.int().positive().max(MAX_TIMER_MS).optional(),
  })
  .superRefine((criterion, context) => {
    if (GRADERS.filter((grader) => criterion[grader] !== undefined).length !== 1) {
      context.addIssue({ code: "custom", message: `needs exactly one of ${GRADERS.join(", ")}` });
    }
    try {
      if (criterion.regex) new RegExp(criterion.regex);
    } catch (error) {
      context.addIssue({ code: "custom", path: ["regex"], message: messageOf(error) });
    }
  });

/** It needs exactly one of `contains`, `regex`, `command`, `judge` and `code`. */
export type Criterion = {
  name: string;
  /** Default 1. */
  weight?: number | undefined;
  /** The output holds this text. */
  contains?: string | undefined;
  /** The output matches. */
  regex?: string | RegExp | undefined;
  /** A shell command in the sandbox, with the output on its stdin, exits with status 0. */
  command?: string | undefined;
  /** What a model is to judge. */
  judge?: string | undefined;
  code?: CodeGrader | undefined;
  /** For `contains` and `regex`. */
  ignoreCase?: boolean | undefined;
  /** Scores 1 minus the grade. */
  not?: boolean | undefined;
  /** Default 2 minutes, or 2 s for a pattern. */
  timeoutMs?: number | undefined;
};
true satisfies Agrees<Criterion, z.infer<typeof criterionSchema>>;

export function uniqueNames(items: readonly (string | { name: string })[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const name = typeof item === "string" ? item : item.name;
    if (seen.has(name)) context.addIssue({ code: "custom", path: [index], message: `"${name}" is used twice` });
    seen.add(name);
  }
}

export const rubricSchema = z.array(criterionSchema).superRefine(uniqueNames);

export function graderOf(criterion: Criterion): (typeof GRADERS)[number] {
  return GRADERS.find((grader) => criterion[grader] !== undefined) ?? "code";
}
