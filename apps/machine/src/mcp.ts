import { oneLine, UsageError } from "@fairlead/cli-kit";
import { openMcpTools } from "@fairlead/cli-kit/mcp";
import type { Machine } from "@fairlead/machine-core";
import type { Sandbox } from "@fairlead/sandbox";

/** The machine with the tools and instructions of `--mcp-config` after its own. Disposing of it stops the servers. */
export async function withMcpTools(
  machine: Machine,
  path: string | false | undefined,
  sandbox?: Sandbox,
): Promise<Machine & AsyncDisposable> {
  const mcp = await openMcpTools(path, { sandbox, warn: (message) => console.error(`fairlead: ${oneLine(message)}`) });
  const clash = mcp.tools.find(({ name }) => machine.tools.some((own) => typeof own !== "string" && own.name === name));
  if (clash) {
    await mcp[Symbol.asyncDispose]();
    throw new UsageError(`"${machine.name}" has its own tool "${clash.name}": rename that, or the server in ${path}`);
  }
  return {
    ...machine,
    instructions: [machine.instructions, mcp.instructions].filter(Boolean).join("\n\n"),
    tools: [...machine.tools, ...mcp.tools],
    [Symbol.asyncDispose]: () => mcp[Symbol.asyncDispose](),
  };
}
