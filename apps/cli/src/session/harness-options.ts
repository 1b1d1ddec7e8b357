import { existsSync } from "node:fs";
import { type HarnessOptions, outputFromJsonSchema } from "@fairlead/harness";
import { commandRunner } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import { endpointOptions, UsageError } from "@fairlead/cli-kit";
import { openMcpTools } from "@fairlead/cli-kit/mcp";
import { sandboxSettings } from "@fairlead/cli-kit/sandbox-flags";
import { configPathsToHide } from "@fairlead/cli-kit/session/config";
import type { LastingFlags } from "@fairlead/cli-kit/session/flags";
import type { SessionRecipe } from "./recipe.ts";
import { type SavedSession, toSaved } from "./saved.ts";

/**
 * Converts the flags that sessions and tasks store into the harness's options, with the metadata that `resume` needs to
 * do so again. The caller adds the name, the state and its hooks.
 */
export function harnessOptions(
  recipe: SessionRecipe,
  flags: LastingFlags & { cwd: string },
  saved: SavedSession | undefined,
): HarnessOptions & { hidden: string[] } {
  const { mcpConfig } = flags;
  const settings = { ...saved?.settings, ...recipe.settings };
  return {
    ...endpointOptions(flags),
    contextWindow: flags.contextWindow,
    maxOutputTokens: flags.maxOutputTokens,
    thinking: flags.thinking,
    images: flags.images,
    price: flags.price,
    system: [flags.system ?? recipe.system, flags.appendSystem].filter(Boolean).join("\n\n"),
    surroundings: flags.system === undefined,
    output: flags.outputSchema ? outputFromJsonSchema(flags.outputSchema) : undefined,

    ...sandboxSettings(flags),
    ...fileSettings(flags),
    snapshots: flags.snapshots ?? true,
    subagents: flags.subagents,

    maxTurns: flags.maxTurns,
    maxToolCalls: flags.maxToolCalls,
    maxRunMs: flags.maxTime && flags.maxTime * 1000,
    maxCost: flags.maxCost,
    maxTotalTokens: flags.maxTotalTokens,
    maxModelAttempts: flags.maxAttempts,

    runner: chooseRunner(recipe, flags),
    equip(context) {
      const { sandbox, own, warn, instruct, tracesWrites, signal } = context;
      if (flags.runner !== undefined) refuseChangeable(flags.runner, sandbox);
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
    metadata: toSaved(recipe.app, settings, flags),
  };
}

export function fileSettings(flags: LastingFlags & { cwd: string }): { hidden: string[]; maxSnapshotBytes?: number } {
  const { mcpConfig, snapshotLimit } = flags;
  return {
    // The configuration may hold secrets, and names programs that run outside the sandbox.
    hidden: [...(mcpConfig && existsSync(mcpConfig) ? [mcpConfig] : []), ...configPathsToHide(flags)],
    maxSnapshotBytes: snapshotLimit && snapshotLimit * 2 ** 20,
  };
}

function refuseChangeable(runner: string, sandbox: Sandbox): void {
  const { dependsOn } = sandbox.vet?.({ command: "/bin/sh", args: ["-c", runner], cwd: process.cwd() }) ?? {};
  if (dependsOn === undefined) return;
  const problem = `--runner starts outside the sandbox, and takes code from ${dependsOn}, which commands can change`;
  throw new UsageError(`${problem}. Keep it outside the workspace`);
}

function chooseRunner(recipe: SessionRecipe, { runner, transport }: LastingFlags): HarnessOptions["runner"] {
  if (runner === undefined) return { ...recipe.runner(), transport };
  // The runner is made here so that `--isolation` does not apply to it: the command must reach its machine or
  // container.
  return commandRunner({
    command: "/bin/sh",
    args: ["-c", runner],
    passEnv: ["SSH_AUTH_SOCK", "DOCKER_HOST", "DOCKER_CONTEXT", "KUBECONFIG"],
  });
}
