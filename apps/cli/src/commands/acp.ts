import { oneLine } from "@fairlead/cli-kit";
import type { AcpOpenRequest } from "@fairlead/live-session/acp";
import type { OpenedSession, Session } from "@fairlead/live-session/host";
import { beginClosing, onInterrupt, onTerminate } from "@fairlead/terminal";
import type { Command } from "commander";
import { coding, type SessionRecipe } from "../recipes.ts";
import { addSessionFlags, addTakeOverFlag, type SessionFlags } from "../session/flags.ts";
import { startSession } from "../session/start.ts";
import { openState } from "../session/state.ts";
import manifest from "../../package.json" with { type: "json" };

export function addAcp(program: Command): void {
  addTakeOverFlag(addSessionFlags(program.command("acp"))).action(async (flags: SessionFlags) => {
    const { serveAcp } = await import("@fairlead/live-session/acp");
    await using state = await openState(flags.state);
    const sessions = new Set<Session>();
    const agent = serveAcp({
      store: state.store,
      open: async (request) => {
        const opened = await openForEditor(request, flags);
        sessions.add(opened.session);
        opened.session.signal.addEventListener("abort", () => sessions.delete(opened.session));
        return opened;
      },
      agentInfo: { name: "fairlead", version: manifest.version },
    });
    using _interrupts = onInterrupt(() => void agent.close());
    using _terminations = onTerminate(() => {
      for (const session of sessions) beginClosing(session);
      void agent.close();
    });
    await agent.closed;
  });
}

function openForEditor(request: AcpOpenRequest, flags: SessionFlags): Promise<OpenedSession> {
  const { name, cwd, mcpServers: servers, signal } = request;
  const recipe: SessionRecipe = {
    ...coding,
    equip: (context) => coding.equip({ ...context, mcpTools: () => context.mcpTools({ servers }) }),
  };
  return startSession({ ...flags, ask: flags.ask ?? true, session: name, workspace: cwd }, recipe, {
    signal,
    isAttended: true,
    approve: (call, context) => call.name === "read" || request.approve(call, context),
    onEvent(event) {
      if (event.type === "warning") console.error(`fairlead: ${oneLine(event.message)}`);
      request.onEvent(event);
    },
  });
}
