import { jsonLine } from "@fairlead/cli-kit";
import { inspectSession } from "@fairlead/live-session/host";
import { type AnswerRequest, chooseWaits, describeAnswer } from "../session/answer.ts";
import { commandFor } from "../session/commands.ts";
import { withFleet } from "./connect.ts";

/** A task is queued again for the workers, and not run here. */
export function answerTask(request: AnswerRequest, { json, state }: { state?: string; json?: boolean }): Promise<void> {
  return withFleet({ state }, async (fleet, { store }) => {
    const { name } = request;
    await fleet.get(name);
    const session = (await inspectSession(store, name)) ?? { waits: [] };
    for (const id of chooseWaits(session, request)) {
      await fleet.answer(name, id, request.answer);
      console.error(describeAnswer(session, id, request.answer));
      if (json) process.stdout.write(jsonLine({ type: "answered", name, id, answer: request.answer }));
    }
    const next =
      (await fleet.get(name)).status === "parked"
        ? `It is parked. Go on with: ${commandFor(["tasks", "retry"], [name], { state })}`
        : `Follow it with: ${commandFor(["tasks", "follow"], [name], { state })}`;
    console.error(`The task has the answer. ${next}`);
  });
}
