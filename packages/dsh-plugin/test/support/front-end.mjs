// A dsh plugin that stands where dsh's web page does: it passes a user's actions to an agent. They come from the test, over IPC.
import { randomUUID } from "node:crypto";

export const inject = ["agents", "agentDefaultModel", "sessions"];

export function apply(dsh) {
  const sessionId = `session-${randomUUID()}`;
  const agentOptions = () => dsh.agentDefaultModel.currentSelection();
  let handle;
  let approval = "rejected";
  dsh.on("approval/request", async () => approval);

  const actions = {
    async open(cwd) {
      await dsh.get("loader").await();
      handle = await dsh.agents.create({ sessionId, meta: { cwd }, agentOptions: agentOptions() });
    },
    async say(text) {
      const content = [{ type: "text", text }];
      handle.agent.followup({ id: randomUUID(), role: "user", content, source: { kind: "user" } });
      await handle.agent.whenIdle();
    },
    stop: () => handle.agent.cancel({ kind: "user" }),
    answerApprovals: (answer) => (approval = answer),
    setMode: (mode) => void handle.agent.session.append("sandbox/mode", { mode }),
    async close() {
      await dsh.sessions.flush(handle.agent.session);
      await handle.dispose();
    },
    async resume() {
      handle = await dsh.agents.resume({ resumeSessionId: sessionId, agentOptions: agentOptions() });
    },
    exit: () => dsh.get("appExit")(0),
  };
  async function obey({ id, action, argument }) {
    try {
      process.send({ id, value: await actions[action](argument) });
    } catch (error) {
      process.send({ id, error: error.stack });
    }
  }
  process.on("message", (message) => void obey(message));
  dsh.effect(() => () => process.channel.unref());
  process.send({ id: "ready" });
}
