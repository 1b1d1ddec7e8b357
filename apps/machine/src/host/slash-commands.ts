import { oneLine, type Settings } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import { type Feedback, graderOf, gradeRun, type Machine, type RunStore } from "@fairlead/machine-core";
import type { Sandbox } from "@fairlead/sandbox";
import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { type CommandName, COMMANDS } from "../link.ts";
import type { ModelFlags } from "../model/flags.ts";
import type { ChosenModel } from "../model/machine-model.ts";
import { judgeName, type OpenJudge, openJudge } from "../model/open-judge.ts";
import { print, showCost, showScorecard } from "../output.ts";

export interface CommandOptions {
  machine: Machine;
  model: ChosenModel;
  store: RunStore;
  sandbox: Sandbox<string>;
  grants: Settings;
  flags: ModelFlags;
  interactive: boolean;
}

const requestSchema = z.object({
  /** The last exchange of the branch that is on screen. */
  runId: z.string().optional(),
  note: z.string(),
  /** From `--evaluate`. */
  isAutomatic: z.boolean(),
});
type Handler = (request: z.infer<typeof requestSchema>, signal: AbortSignal) => Promise<string>;

export function createCommands(
  options: CommandOptions,
  onFailure: () => void,
): { actions: Tool[]; close(): Promise<void> } {
  const { machine, store, sandbox, flags, interactive } = options;
  let judge: Promise<OpenJudge> | undefined;

  function lastRun(runId: string | undefined): string {
    if (runId === undefined) throw new Error("There is no exchange in this conversation yet");
    return runId;
  }

  const feedback =
    (kind: Feedback["kind"]): Handler =>
    async ({ runId, note }) => {
      if (kind === "correction" && !note) throw new Error("Say what was wrong: /correct NOTE");
      await store.addFeedback(lastRun(runId), { kind, note });
      return oneLine(`Feedback saved on ${runId}: ${kind}${note && `, ${note}`}`);
    };

  const handlers: Record<CommandName, Handler> = {
    async score({ runId }, signal) {
      const run = await store.get(lastRun(runId));
      if (machine.rubric.some((criterion) => criterion.judge)) judge ??= openJudge(machine, flags);
      const scorecard = await gradeRun(run, { machine, sandbox, judge: await judge, signal });
      await store.addScorecard(run.id, scorecard);
      if (scorecard.total === null) onFailure();
      return showScorecard(scorecard);
    },
    good: feedback("good"),
    bad: feedback("bad"),
    correct: feedback("correction"),
    machine: () => describe(options),
  };

  const actions = Object.entries(handlers).map(([name, handle]) =>
    defineTool({
      name,
      description: COMMANDS[name as CommandName],
      input: requestSchema,
      async execute(request, { signal }) {
        try {
          const text = await handle(request, signal);
          // With no UI, pi shows no notice. After --evaluate, stdout is for the answer alone.
          if (!interactive && request.isAutomatic) console.error(text);
          else if (!interactive) await print(`${text}\n`);
          return text;
        } catch (error) {
          onFailure();
          throw error;
        }
      },
    }),
  );
  return { actions, close: async () => (await judge?.catch(() => undefined))?.[Symbol.asyncDispose]() };
}

export function greeting({ machine, sandbox }: CommandOptions): string {
  const commands = Object.keys(COMMANDS).map((name) => `/${name}`);
  const lines = [`${machine.name}: ${machine.intent}`, `Every exchange is recorded. ${commands.join(" ")}`];
  const notices = sandbox.notices.map(({ message }) => message);
  return [...lines, ...(sandbox.warning ? [sandbox.warning] : []), ...notices].map(oneLine).join("\n");
}

async function describe({ machine, model, store, sandbox, grants, flags }: CommandOptions): Promise<string> {
  const sum = { runs: 0, ofVersion: 0, tokens: 0, unpricedTokens: 0, cost: 0, judgeCost: 0 };
  for await (const run of store.list({ machine: machine.name })) {
    sum.runs++;
    if (run.version === machine.version) sum.ofVersion++;
    for (const key of ["tokens", "unpricedTokens", "cost", "judgeCost"] as const) sum[key] += run[key];
  }
  const criteria = machine.rubric.map((criterion) => {
    const grader = criterion.judge ? `judge ${judgeName(machine, flags)}` : graderOf(criterion);
    return `${criterion.name} ×${criterion.weight ?? 1} (${grader})`;
  });
  const tools = machine.tools.map((tool) => (typeof tool === "string" ? tool : tool.name));
  const hosts = grants.allowHosts ? `network to ${grants.allowHosts.join(", ")}` : "no network";
  const isolation = sandbox.isolated ? `isolated, ${grants.network ? "with network" : hosts}` : "not isolated";
  const priced = `${showCost(sum.cost)} (judges ${showCost(sum.judgeCost)}) for ${sum.tokens - sum.unpricedTokens} tokens`;
  const unpriced = `${sum.unpricedTokens} tokens at an unknown price`;
  const spend =
    sum.unpricedTokens === 0 ? priced : sum.unpricedTokens === sum.tokens ? unpriced : `${priced}, and ${unpriced}`;
  return table([
    ["Machine", `${machine.name}, version ${machine.version}`],
    ["Model", model.name],
    ["Criteria", criteria.join(", ") || "none"],
    ["Tools", tools.join(", ") || "none"],
    ["Commands", sandbox.warning ? `${isolation}. ${sandbox.warning}` : isolation],
    ["Runs", `${sum.runs} (${sum.ofVersion} of this version)`],
    ["Spend", spend],
  ]);
}
