import { describeError, flagKey, readTextFile, SETTINGS, UsageError } from "@fairlead/cli-kit";
import { z } from "zod";

/** A data set's other fields can be far larger than its tasks. */
const MAX_FILE_BYTES = 256 * 2 ** 20;

const fieldsSchema = z.object({
  name: z.union([z.string(), z.int().transform(String)]),
  task: z.string(),
  cwd: z.string().min(1).optional(),
  model: z.string().optional(),
  system: z.string().optional(),
});
export type TaskLine = z.infer<typeof fieldsSchema>;

const plain = (name: string): string => name.replaceAll(/[-_]/g, "").toLowerCase();
const FLAGS = new Map<string, z.ZodType>(
  Object.values({ ...SETTINGS, askLater: { ...SETTINGS.ask, flag: "--ask-later" } })
    .filter(({ flag, scope, group }) => flag && scope !== "call" && group !== "Python" && group !== "Session")
    .map((setting) => [plain(flagKey(setting)), setting.schema]),
);
/** Data sets use these words too, as in `"repo": "owner/name"`. They count as flags only with a flag's value. */
const COMMON_WORDS = new Set(["repo", "images", "price", "header", "thinking"]);

/** Whoever writes `"network": false` on a line believes that it binds the task. */
const lineSchema = z
  .looseObject({})
  .superRefine((line, context) => {
    for (const [key, value] of Object.entries(line)) {
      const flag = FLAGS.get(plain(key));
      if (!flag || Object.hasOwn(fieldsSchema.shape, key)) continue;
      if (COMMON_WORDS.has(key) && !flag.safeParse(value).success) continue;
      context.addIssue({
        code: "custom",
        path: [key],
        message: "a line cannot set this. Give the flag, or rename the field",
      });
    }
  })
  .pipe(fieldsSchema);

/** One JSON object a line. Blank lines and other fields, such as an expected answer, are passed over. */
export function readTaskFile(path: string): TaskLine[] {
  const tasks: TaskLine[] = [];
  let number = 0;
  for (const [line] of readTextFile(path, "--file", MAX_FILE_BYTES).matchAll(/[^\n]*\n?/g)) {
    number++;
    if (line.trim() === "") continue;
    try {
      tasks.push(lineSchema.parse(JSON.parse(line)));
    } catch (cause) {
      const issue = cause instanceof z.ZodError ? cause.issues[0] : undefined;
      const problem = issue ? [...issue.path, issue.message].join(": ") : describeError(cause);
      const form = '{"name":"…","task":"…"}';
      throw new UsageError(`Line ${number} of ${path} is not like ${form} (${problem}). Nothing was submitted`);
    }
  }
  if (tasks.length === 0) throw new UsageError(`${path} holds no task`);
  return tasks;
}
