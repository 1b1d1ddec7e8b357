// A machine with a tool and a grader of its own. Try: fairlead machine eval dates.ts dates.cases.csv
// In your own project, the type comes from "@fairlead/machine-core".
import type { MachineDefinition } from "../../packages/machine-core/src/index.ts";

const DAY_MS = 86_400_000;

export default {
  name: "dates",
  intent: "Answers calendar questions exactly",
  model: "openai-responses/gpt-5.6-sol",
  instructions: "Answer in one sentence, with dates as YYYY-MM-DD. Never count days yourself: use add_days.",
  tools: [
    {
      name: "add_days",
      description: "Gives the date and weekday that lie a number of days after a date. A negative number goes back.",
      inputSchema: {
        type: "object",
        properties: { date: { type: "string", format: "date" }, days: { type: "integer" } },
        required: ["date", "days"],
      },
      execute({ date, days }: Record<string, unknown>, { progress }) {
        progress(`Counting from ${String(date)}`);
        const result = new Date(Date.parse(String(date)) + Number(days) * DAY_MS);
        return {
          date: result.toISOString().slice(0, 10),
          weekday: result.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" }),
        };
      },
    },
  ],
  rubric: [
    { name: "used the tool", code: (run) => run.trajectory.some((step) => step.role === "tool" && !step.isError) },
    { name: "ISO date", regex: /\d{4}-\d\d-\d\d/ },
  ],
} satisfies MachineDefinition;
