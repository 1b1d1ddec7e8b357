// The provider's own tools that run here: a shell, an editor and a computer. The SDK tells a call's id and context only to
// `needsApproval`, which it asks first, so that notes them for the call that follows.
import { messageOf } from "@fairlead/internals";
import { BLANK_SCREEN, blankScreenNotice, type FrameworkLink } from "@fairlead/live-session/framework";
import type {
  ApplyPatchResult,
  ApplyPatchTool,
  Computer,
  ComputerTool,
  RunContext,
  Shell,
  ShellResult,
  ShellTool,
} from "@openai/agents";

type Noted = Pick<Parameters<FrameworkLink["run"]>[0], "id" | "context" | "needsApproval">;

/** The SDK hands on the same `input` object that it asked about. */
function journalled<Input extends object>(
  tool: Pick<ShellTool, "name" | "onApproval"> & {
    needsApproval(context: RunContext, input: Input, id?: string): Promise<boolean>;
  },
  link: FrameworkLink,
) {
  const noted = new WeakMap<Input, Noted>();
  return {
    async needsApproval(this: void, runContext: RunContext, input: Input, id?: string): Promise<boolean> {
      const isNeeded = await tool.needsApproval(runContext, input, id);
      // A tool with `onApproval` has someone to ask already.
      noted.set(input, { id, context: runContext.context, needsApproval: isNeeded && !tool.onApproval });
      return isNeeded && tool.onApproval !== undefined;
    },
    async run<Result>(this: void, input: Input, work: () => Promise<Result>, failure: (told: string) => Result) {
      const outcome = await link.run({ name: tool.name, input, ...noted.get(input) }, work);
      return "told" in outcome ? failure(outcome.told) : (outcome.output as Result);
    },
  };
}

export function ownShell(tool: ShellTool, shell: Shell, link: FrameworkLink): ShellTool {
  const { needsApproval, run } = journalled(tool, link);
  const failure = (stderr: string): ShellResult => ({
    output: [{ stdout: "", stderr, outcome: { type: "exit", exitCode: 1 } }],
  });
  const own: Shell = { run: (action) => run(action, () => shell.run(action), failure) };
  return { ...tool, needsApproval, shell: own } as ShellTool;
}

export function ownEditor(tool: ApplyPatchTool, link: FrameworkLink): ApplyPatchTool {
  const { editor } = tool;
  const { needsApproval, run } = journalled(tool, link);
  const failure = (output: string): ApplyPatchResult => ({ status: "failed", output });
  return {
    ...tool,
    needsApproval,
    editor: {
      createFile: (operation, context) => run(operation, () => editor.createFile(operation, context), failure),
      updateFile: (operation, context) => run(operation, () => editor.updateFile(operation, context), failure),
      deleteFile: (operation, context) => run(operation, () => editor.deleteFile(operation, context), failure),
    },
  };
}

const ACTIONS = ["click", "doubleClick", "drag", "keypress", "move", "scroll", "type", "wait"] as const;

/**
 * The SDK makes a call's actions one by one, and then takes a screenshot. Here they are held back until that, and made as
 * one journalled call. The screenshot is no part of it, so after a restart the model sees the screen as it is then.
 */
export function ownComputer(tool: ComputerTool, link: FrameworkLink, tell: (notice: string) => void): ComputerTool {
  const { name, computer: given } = tool;
  const provider = typeof given === "function" ? { create: given } : "screenshot" in given ? undefined : given;
  const noted = new WeakMap<RunContext, Noted & { actions: unknown[] }>();
  const reals = new WeakMap<Computer, Computer>();

  async function create({ runContext }: { runContext: RunContext }): Promise<Computer> {
    const real = (await provider?.create({ runContext })) ?? (given as Computer);
    const held: (() => unknown)[] = [];
    const hold =
      (action: (typeof ACTIONS)[number]) =>
      (...values: unknown[]): void =>
        void held.push((): unknown => Reflect.apply(real[action], real, values));
    const own = {
      ...Object.fromEntries(ACTIONS.map((action) => [action, hold(action)])),
      environment: real.environment,
      dimensions: real.dimensions,
      initRun: (context) => real.initRun?.(context),
      async screenshot(context) {
        const [steps, { actions = [], ...call } = {}] = [held.splice(0), noted.get(runContext)];
        noted.delete(runContext);
        try {
          const outcome = await link.run({ name, input: { actions }, ...call }, async ({ signal }) => {
            for (const step of steps) {
              signal.throwIfAborted();
              await step();
            }
          });
          if ("output" in outcome) return await real.screenshot(context);
          tell(blankScreenNotice(outcome.told));
        } catch (error) {
          tell(blankScreenNotice(messageOf(error)));
        }
        return BLANK_SCREEN;
      },
    } as Computer;
    reals.set(own, real);
    return own;
  }

  return {
    ...tool,
    computer: {
      create,
      dispose: ({ runContext, computer }) =>
        provider?.dispose?.({ runContext, computer: reals.get(computer) ?? computer }),
    },
    // It is asked once for each of a call's actions.
    async needsApproval(runContext, action, id) {
      const known = noted.get(runContext);
      const call = known && known.id === id ? known : { id, context: runContext.context, actions: [] as unknown[] };
      noted.set(runContext, call);
      call.actions.push(action);
      if (await tool.needsApproval(runContext, action, id)) call.needsApproval = true;
      return false;
    },
  };
}
