import { pythonTool } from "@fairlead/kernel-bridge";
import { AgentShell } from "./agent-shell.ts";
import { showAfter, toBlocks } from "./blocks.ts";
import { CellCalls, describeCellTools, PYTHON, RUN_CODE } from "./cell-tools.ts";
import { type PluginConfig, readConfig } from "./config.ts";
import type { Agent, Call, DshContext, Policy } from "./dsh.ts";
import { dispatchEventOf, eventsOf, refuseUnknownRelease } from "./versions.ts";

export type { PluginConfig } from "./config.ts";
export { name } from "./dsh.ts";

export const inject: string[] = ["tools"];

/** dsh calls this with its context, and with the `config` of the plugin's row. */
export function apply(context: object, given?: PluginConfig): void {
  refuseUnknownRelease();
  const dsh = context as DshContext;
  const config = readConfig(given);
  const { only = false, packages, timeoutMs } = config;
  const shells = new Map<Agent | undefined, AgentShell>();
  const closing = new Set<Promise<void>>();

  const policyOf = (agent: Agent | undefined): Policy =>
    dsh.get("sandboxPolicy")?.resolve({ session: agent?.session }) ?? {
      mode: "workspace-write",
      workspaceRoot: process.cwd(),
    };

  function close(agent: Agent | undefined): void {
    const closed = shells
      .get(agent)
      ?.close()
      .catch(() => {});
    shells.delete(agent);
    if (closed) closing.add(closed);
    void closed?.then(() => closing.delete(closed));
  }

  /** A running Python cannot be given other rights, so a change of dsh's sandbox mode starts a new one. */
  function shellFor(call: Call): AgentShell {
    const policy = policyOf(call.agent);
    const known = shells.get(call.agent);
    if (known?.policy.mode === policy.mode && known.policy.workspaceRoot === policy.workspaceRoot) return known;
    close(call.agent);
    const shell = new AgentShell(config, policy, known !== undefined || hasEarlierCells(call));
    shells.set(call.agent, shell);
    return shell;
  }

  function describe(agent: Agent | undefined): string {
    const tools = describeCellTools(dsh, agent, !only).map((tool) => ({ ...tool, execute() {} }));
    return pythonTool({ tools, packages, timeoutMs }).description + describeConfinement(config);
  }

  const { description, inputSchema } = pythonTool({ packages, timeoutMs });
  dsh.tools.register({
    name: PYTHON,
    description,
    parameters: inputSchema,
    output: { schema: { type: "array" }, render: (_input, blocks) => blocks },
    async execute(input, call) {
      const calls = new CellCalls(dsh, call);
      const result = await shellFor(call).run(input, calls.tools(), call);
      await calls.settled();
      const { text, images } = await toBlocks(dsh, call, result);
      if (!result.isError) return [{ type: "text", text }, ...images];
      // In dsh, a failed call's result is text alone.
      if (images.length > 0) showAfter(call, [{ type: "text", text: "Figures of the failed cell:" }, ...images]);
      throw new Error(text);
    },
  });

  // Agents differ in their tools, so the stubs are written for each request.
  dsh.on("system-prompt/assemble", async (_assembly, { scope }, next) => {
    const assembly = await next();
    const python = assembly.tools.find((tool) => tool.name === PYTHON);
    if (!python) return assembly;
    const own = { ...python, description: describe(scope) };
    return { ...assembly, tools: only ? [own] : assembly.tools.map((tool) => (tool === python ? own : tool)) };
  });
  if (only) {
    dsh.tools.guard(({ name: called, parent, agent }) => {
      // In Code Mode, dsh offers nothing but `run_code`, so refusing that would leave the agent without any tool.
      if (called === PYTHON || called === RUN_CODE || parent || !dsh.tools.get(PYTHON, agent)) return undefined;
      return `Only ${PYTHON} can be called directly: import ${called} from fairlead.tools in a cell`;
    });
  }

  dsh.on("agent/disposed", ({ agent }) => close(agent));
  dsh.effect(() => async () => {
    for (const agent of shells.keys()) close(agent);
    await Promise.all(closing);
  });
}

/** The text is the same in every mode, so that a change of mode does not cost the provider's prompt cache. */
function describeConfinement({ isolation, network, readable = [] }: PluginConfig): string {
  if (isolation === "off") return "";
  const visible = ["the workspace", ...readable.map((path) => JSON.stringify(path))].join(", ");
  return (
    `\n\nCells start in the workspace. Unless the file policy is danger-full-access, Python and its subprocesses see only ${visible} ` +
    `and installed programs, and have their own /tmp${network ? "" : " and no network"}. Use the tools above for anything else.`
  );
}

/** True for a session that was resumed or forked, whose model remembers variables that this shell lacks. */
function hasEarlierCells({ agent, callId }: Call): boolean {
  if (!agent) return false;
  const nested = `${dispatchEventOf(agent)}-start`;
  return eventsOf(agent).some(({ type, data }) => {
    if (type !== "tool/call" && type !== nested) return false;
    const call = data as { name?: unknown; callId?: unknown; subCallId?: unknown };
    return call.name === PYTHON && (call.subCallId ?? call.callId) !== callId;
  });
}
