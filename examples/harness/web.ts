// A web product: each user has durable sessions of their own, each in its own folder, and approves every command.
import { mkdirSync } from "node:fs";
import { openHarness, openState } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { createSessionHandler } from "@fairlead/session-http";
import { serve } from "@hono/node-server";

const { OPENAI_BASE_URL: baseUrl, MODEL = "gpt-5.6-sol", PORT = "8080", USERS = "{}" } = process.env;
// Such as USERS='{"a-long-secret":"ada"}'. A real product asks its own sign-in here.
const users = new Map(Object.entries(JSON.parse(USERS) as Record<string, string>));
const state = await openState("state");

const sessions = createSessionHandler({
  store: state.store,
  authenticate: (request) => users.get(request.headers.get("authorization")?.replace("Bearer ", "") ?? ""),
  authorize: (user, { name }) => name.startsWith(`${user}.`) || `Your sessions' names start with "${user}."`,
  open({ name, signal }) {
    const workspace = `work/${name}`;
    mkdirSync(workspace, { recursive: true });
    return openHarness({
      name,
      state,
      signal,
      workspace,
      model: `openai-responses/${MODEL}`,
      baseUrl,
      runner: liveRunnerCommand(),
      approve: (call) => call.name !== "bash" || { wait: true },
    });
  },
  onEvent: ({ message }) => console.error(message),
});

serve({ fetch: sessions.fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) => console.log(port));
