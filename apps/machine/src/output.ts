import { isReaderGone, safeText } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import type { Message, Run, Scorecard } from "@fairlead/machine-core";

/** Waits for a slow reader. False once the reader has gone, as `head` does. */
export function print(text: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (error && !isReaderGone(error)) reject(error);
      else resolve(!error);
    });
  });
}

export function shorten(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars - 1).toWellFormed()}…` : text;
}

export const MODEL_LABELLED_NOTE = "* model-labelled, wholly or in part";

export function showScore(score: number | null, isModelLabelled = false): string {
  return score === null ? "error" : `${score.toFixed(2)}${isModelLabelled ? "*" : ""}`;
}

export function showCost(cost: number): string {
  return `$${cost.toFixed(4)}`;
}

export function showScorecard({ total, criteria }: Scorecard): string {
  const rows = criteria.map(({ name, score, weight, grader, modelLabelled, reason }) => [
    showScore(score),
    name,
    `×${weight}`,
    modelLabelled ? `${grader}, model-labelled` : grader,
    reason,
  ]);
  return `${total === null ? "No score: a grader failed" : `Score ${showScore(total)}`}\n${table(rows)}`;
}

export function showRun(run: Run): string {
  const facts = table([
    ["Run", run.id],
    ["Machine", `${run.machine} ${run.version}`],
    ["Model", run.model],
    ["Session", `${run.session}, after ${run.history.length} messages`],
    ["Time", `${run.startedAt}, ${(Date.parse(run.endedAt) - Date.parse(run.startedAt)) / 1000} s`],
    ["Spend", `${run.usage.totalTokens} tokens, ${run.cost === null ? "price unknown" : showCost(run.cost)}`],
    ["Stopped", run.error ? `${run.stopReason}: ${run.error}` : run.stopReason],
    ...run.feedback.map(({ kind, note = "", time }) => ["Feedback", `${time} ${kind}${note && `: ${note}`}`]),
  ]);
  const scorecard = run.scorecard ? [showScorecard(run.scorecard)] : [];
  return [facts, ...run.trajectory.map((message) => safeText(showMessage(message))), ...scorecard].join("\n\n");
}

function showMessage(message: Message): string {
  if (message.role === "user") return `[user]\n${message.content}`;
  if (message.role === "tool") return `[${message.name}${message.isError ? ", failed" : ""}]\n${message.content}`;
  const calls = message.toolCalls.map((call) => `${call.name} ${JSON.stringify(call.arguments)}`);
  const heading = message.error === undefined ? "[assistant]" : `[assistant, failed: ${message.error}]`;
  return [heading, message.content, ...calls].filter(Boolean).join("\n");
}
