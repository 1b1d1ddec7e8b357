// Serves the sessions under /api, and the page, which Vite builds as the server starts.
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { inProcessRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { createSessionHandler } from "@fairlead/session-http";
import { serve } from "@hono/node-server";
import { build, type Rolldown } from "vite";
import agent, { MODEL } from "./agent.ts";

const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, PORT = "8080" } = process.env;
const upstream = httpUpstream({ api: "openai-responses", baseUrl, apiKey });
const store = await openSqliteStore({ path: ".state/sessions.db" });

const sessions = createSessionHandler({
  store,
  basePath: "/api",
  // Whoever is on this machine is the one user. A real product asks its own sign-in here.
  authenticate: ({ url }) => ["localhost", "127.0.0.1"].includes(new URL(url).hostname) && "me",
  owner: (user) => user,
  open: ({ name, owner, takeOver, signal }) =>
    openSession({ name, owner, takeOver, signal, store, upstream, model: MODEL, runner: inProcessRunner(agent) }),
  onEvent: ({ message }) => console.error(message),
});

const built = await build({ root: import.meta.dirname, logLevel: "error", build: { write: false } });
const files = new Map((built as Rolldown.RolldownOutput).output.map((file) => [`/${file.fileName}`, file]));

function answer(request: Request): Response | Promise<Response> {
  const { pathname } = new URL(request.url);
  if (pathname.startsWith("/api/")) return sessions.fetch(request);
  const file = files.get(pathname === "/" ? "/index.html" : pathname);
  if (!file) return new Response("Not found", { status: 404 });
  const [body, type] = file.type === "chunk" ? [file.code, "text/javascript"] : [String(file.source), "text/html"];
  return new Response(body, { headers: { "content-type": `${type}; charset=utf-8` } });
}

serve({ fetch: answer, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}`),
);
