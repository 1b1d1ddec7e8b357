import { existsSync } from "node:fs";
import { configPathsToHide, FLAG_LABELS, longFlag, SETTINGS, type Settings, UsageError } from "@fairlead/cli-kit";
import { openMcpTools } from "@fairlead/cli-kit/mcp";
import type { HarnessOptions } from "@fairlead/harness";
import { SETTINGS as HARNESS_SETTINGS } from "@fairlead/harness/settings";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import type { SessionRecipe } from "../recipes.ts";
import type { InForce } from "./merge-flags.ts";
import type { SavedSession } from "./saved.ts";

/** Adds the commands' defaults, tools and runner to the settings. The caller adds the name, the state and its hooks. */
export function harnessOptions(
  recipe: SessionRecipe,
  inForce: InForce,
  saved: SavedSession | undefined,
): HarnessOptions & { hidden: string[] } {
  const settings = { model: "", ...commandDefaults(recipe, inForce), ...inForce };
  refuseOwnTools(recipe, settings);
  const { workspace, model, agent, mcpConfig, runnerCommand } = settings;
  const hidden = hiddenPaths(settings);
  return {
    ...Object.fromEntries(Object.entries(settings).filter(([name]) => name in HARNESS_SETTINGS)),
    model,
    workspace,
    hidden,
    runner: chooseRunner(settings),
    equip(context) {
      const { sandbox, own, warn, instruct, tracesWrites, signal } = context;
      if (runnerCommand !== undefined) refuseChangeable(runnerCommand, sandbox);
      return recipe.equip({
        ...context,
        settings,
        async mcpTools(choices) {
          const mcp = own(await openMcpTools(mcpConfig, { ...choices, sandbox, tracesWrites, warn, signal }));
          instruct(mcp.instructions);
          return mcp.tools;
        },
      });
    },
    // The command rebuilds its own tools and approvals.
    storedSettings: { ...settings, hidden: settings.hidden, privatePaths: hidden, needs: [] },
    metadata: saved?.programsMetadata ?? {
      app: recipe.app,
      label: workspace,
      ...(agent && { agent: typeof agent === "string" ? agent : agent.name }),
    },
    labels: FLAG_LABELS,
  };
}

export function commandDefaults({ system }: SessionRecipe, { agent }: Settings = {}): Settings {
  return agent === undefined ? { system, surroundings: true, snapshots: true } : { snapshots: true };
}

export function refuseOwnTools({ app }: SessionRecipe, settings: Settings): void {
  if (settings.agent === undefined) return;
  const unfit = (["mcpConfig", "python", "runnerCommand", "transport"] as const).find((name) => settings[name]);
  if (!unfit && app === "run") return;
  const what = unfit ? longFlag(SETTINGS[unfit]) : app;
  throw new UsageError(
    `${what} does not go with --agent, whose program has its own tools: give it its own flags after --`,
  );
}

/** The configurations may hold secrets, and name programs that run outside the sandbox. */
export function hiddenPaths(settings: Settings): string[] {
  const { hidden = [], mcpConfig } = settings;
  return [...hidden, ...(mcpConfig && existsSync(mcpConfig) ? [mcpConfig] : []), ...configPathsToHide(settings)];
}

function refuseChangeable(runner: string, sandbox: Sandbox): void {
  const { dependsOn } = sandbox.vet({ command: "/bin/sh", args: ["-c", runner], cwd: process.cwd() });
  if (dependsOn === undefined) return;
  const problem = `--runner starts outside the sandbox, and takes code from ${dependsOn}, which commands can change`;
  throw new UsageError(`${problem}. Keep it outside the workspace`);
}

function chooseRunner({ runnerCommand: runner, transport }: Settings): HarnessOptions["runner"] {
  if (runner === undefined) return { ...liveRunnerCommand(), transport };
  // The runner is made here so that `--isolation` does not apply to it: the command must reach its machine or
  // container.
  return commandRunner({
    command: "/bin/sh",
    args: ["-c", runner],
    passEnv: ["SSH_AUTH_SOCK", "DOCKER_HOST", "DOCKER_CONTEXT", "KUBECONFIG"],
  });
}
