import { describeError, readTextFile, UsageError } from "@fairlead/cli-kit";
import { z } from "zod";

const lineSchema = z.object({
  name: z.union([z.string(), z.int().transform(String)]),
  task: z.string(),
  cwd: z.string().min(1).optional(),
  model: z.string().optional(),
  system: z.string().optional(),
});
export type TaskLine = z.infer<typeof lineSchema>;

/** One JSON object a line. Blank lines and other fields, such as an expected answer, are passed over. */
export function readTaskFile(path: string): TaskLine[] {
  const lines = readTextFile(path, "--file").split("\n");
  const tasks = lines.flatMap((line, index) => {
    if (line.trim() === "") return [];
    try {
      return [lineSchema.parse(JSON.parse(line))];
    } catch (cause) {
      const issue = cause instanceof z.ZodError ? cause.issues[0] : undefined;
      const problem = issue ? [...issue.path, issue.message].join(": ") : describeError(cause);
      const form = '{"name":"…","task":"…"}';
      throw new UsageError(`Line ${index + 1} of ${path} is not like ${form} (${problem}). Nothing was submitted`);
    }
  });
  if (tasks.length === 0) throw new UsageError(`${path} holds no task`);
  return tasks;
}
