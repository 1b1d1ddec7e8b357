import { oneLine } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import { type CaseResult, compareSuites, type Suite } from "@fairlead/machine-core";
import { MODEL_LABELLED_NOTE, shorten, showCost, showScore } from "../output.ts";

export function showSuite(suite: Suite, baseline: Suite | undefined): string {
  const comparison = baseline && compareSuites(baseline, suite);
  const earlier = new Map(comparison?.cases.map(({ name, before }) => [name, showScore(before)]));
  const trials = suite.results[0]?.trials?.length ?? 1;
  const ifCompared = (cell: string): string[] => (comparison ? [cell] : []);
  const ifRepeated = (cell: string): string[] => (trials > 1 ? [cell] : []);
  const rows = suite.results.map((result) => [
    shorten(result.name, 40),
    showScore(result.score, result.modelLabelled),
    ...ifCompared(earlier.get(result.name) ?? "-"),
    ...ifRepeated(showRange(result)),
    typeof result.cost === "number" ? showCost(result.cost) : "-",
    showTime(result.durationMs),
    result.runId ?? "-",
    shorten(result.note, 100),
  ]);
  const heading = ["CASE", "SCORE", ...ifCompared("BEFORE"), ...ifRepeated("RANGE"), "COST", "TIME"];
  const isModelLabelled = suite.results.some(({ modelLabelled }) => modelLabelled);
  const total = suite.score === null ? "No score" : `Score ${showScore(suite.score, isModelLabelled)}`;
  const lines = [
    table([[...heading, trials > 1 ? "WORST RUN" : "RUN", "NOTE"], ...rows]),
    "",
    oneLine(`${total} for version ${suite.version} on ${suite.model} (suite ${suite.id})`),
    `Took ${showEffort(suite)}`,
  ];
  if (baseline) {
    const change = comparison
      ? `${showScore(comparison.before)} → ${showScore(comparison.after)} (shared cases: ${comparison.cases.length})`
      : "no scored case in common";
    lines.push(oneLine(`Against version ${baseline.version} on ${baseline.model}: ${change}`));
    if (baseline.durationMs !== undefined) lines.push(`That suite took ${showEffort(baseline)}`);
  }
  if (isModelLabelled) lines.push(MODEL_LABELLED_NOTE);
  return `${lines.join("\n")}\n`;
}

/** The lowest and the highest score of the trials that have one. */
function showRange({ trials = [] }: CaseResult): string {
  const scores = trials.flatMap(({ score }) => score ?? []);
  return scores.length > 0 ? `${showScore(Math.min(...scores))}-${showScore(Math.max(...scores))}` : "-";
}

function showEffort({ results, cost, durationMs }: Suite): string {
  const runs = results.reduce((sum, { trials }) => sum + (trials?.length ?? 1), 0);
  const spent = typeof cost === "number" ? `cost ${showCost(cost)}` : "the cost is unknown";
  return `${showTime(durationMs)} for ${runs} ${runs === 1 ? "run" : "runs"}, and ${spent}`;
}

function showTime(durationMs = 0): string {
  return `${(durationMs / 1000).toFixed(1)} s`;
}
