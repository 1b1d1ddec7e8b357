import { messageOf } from "@fairlead/internals";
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
    /** Default 1. */
    weight: z.number().positive().optional(),
    /** The output holds this text. */
    contains: z.string().min(1).optional(),
    /** The output matches. */
    regex: z.union([z.string().min(1), z.instanceof(RegExp)], "must be text or a RegExp").optional(),
    /** A shell command in the sandbox, with the output on its stdin, exits with status 0. */
    command: text.optional(),
    /** What a model is to judge. */
    judge: text.optional(),
    code: callback<CodeGrader>().optional(),
    /** For `contains` and `regex`. */
    ignoreCase: z.boolean().optional(),
    /** Scores 1 minus the grade. */
    not: z.boolean().optional(),
    /** Default 2 minutes. */
    timeoutMs: z
      .int()
      .positive()
      .max(2 ** 31 - 1)
      .optional(),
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

export type Criterion = z.infer<typeof criterionSchema>;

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
