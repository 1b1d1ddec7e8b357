import type { Approve } from "@fairlead/live-session/host";
import type { HarnessSettings } from "./settings/table.ts";

/** An approved Python cell can do whatever these tools do, so its calls to them need no further approval. */
const WORKSPACE_TOOLS = ["bash", "read", "write", "edit"];

/** Who decides on a tool call, given the settings and the caller's own `approve`. */
export function chooseApprove({ ask, trustReads }: HarnessSettings, own: Approve | undefined): Approve | undefined {
  if (!ask) return own;
  return (call, context) => (trustReads && call.isReadOnly) || (own ?? putOff)(call, context);
}

const putOff: Approve = ({ name, parentCallId }) => {
  if (parentCallId === undefined) return { wait: true };
  // A cell does not outlive its host, so a call that it makes cannot wait.
  return WORKSPACE_TOOLS.includes(name) || "it needs approval, which a call inside a Python cell cannot wait for";
};
