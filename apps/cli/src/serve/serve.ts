import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeError, jsonLine, oneLine } from "@fairlead/cli-kit";
import { requireIsolation } from "@fairlead/cli-kit/sandbox";
import type { Approve } from "@fairlead/live-session/host";
import { livePage } from "@fairlead/page/live";
import { createSessionHandler, type OpenRequest } from "@fairlead/session-http";
import { createSessionClient } from "@fairlead/session-http/client";
import { GRACE_MS, onInterrupt, onTerminate, STOPPING } from "@fairlead/terminal";
import { openState, stateFolder } from "../session/state.ts";
import { checkFlags, type ServeFlags } from "./flags.ts";
import { findForeign, hasToken } from "./guard.ts";
import { listen } from "./listen.ts";
import { openServed } from "./open.ts";
import { explain, Project } from "./project.ts";
import { chooseToken } from "./token.ts";

const DEFAULT_PORT = 7411;
const putOff: Approve = () => ({ wait: true });
const MAX_REMEMBERED_LINES = 1000;

/** For the demo. */
interface Extras {
  first?: { name: string; message: string };
  approve?: Approve;
}

/**
 * Serves until Ctrl-C or SIGTERM, and then lets running tool calls finish, unless a further Ctrl-C comes. Runs that are
 * under way go on at the next start.
 */
export async function serve(flags: ServeFlags, { first, approve = putOff }: Extras = {}): Promise<void> {
  const { promise: stopped, resolve: stop } = Promise.withResolvers<void>();
  let interrupt = stop;
  using _interrupts = onInterrupt(() => interrupt());
  using _terminations = onTerminate(stop);
  const inForce = checkFlags(flags);
  if (!flags.fleet) await requireIsolation(inForce, (message) => console.error(`fairlead: ${message}`));
  const { port = DEFAULT_PORT, maxStreams = 4096 } = flags;
  const page = livePage(readFileSync(join(import.meta.dirname, "live-page.global.js"), "utf8"));
  await using state = await openState(flags.state);
  const { store } = state;
  const queue = flags.fleet ? await (await import("./fleet.ts")).joinFleet(flags, inForce, state) : undefined;
  await using _fleet = queue?.fleet;
  const project = new Project(state, inForce, flags, queue?.fleet);
  const token = chooseToken(flags, state.folder ?? stateFolder(flags.state), project.folder);

  // The port is taken before any session is, so that a second server which cannot listen disturbs nothing.
  await using listener = await listen(respond, { port, maxStreams });
  const server = { state, flags, project, approve, log: createLog() };
  await using handler = createSessionHandler({
    store,
    ...(queue ?? {
      open: (request: OpenRequest) => openServed(request, server).catch(explain),
      copy: (name: string) => project.copy(name),
    }),
    authenticate: (request) => hasToken(request, token),
    authorize: (_owner, access) => project.authorize(access),
    files: (name, signal) => project.files(name, signal),
    remove: (name) => project.remove(name),
    group: project.folder,
    maxOpenSessions: flags.maxSessions,
    maxStreams,
    idleMs: flags.idle && flags.idle * 1000,
    onEvent: ({ message }) => console.error(`fairlead: ${describeError(message)}`),
  });

  function respond(request: Request): Response | Promise<Response> {
    const message = findForeign(request, flags.origin);
    if (message) return Response.json({ error: { code: "forbidden", message } }, { status: 403 });
    const path = ["GET", "HEAD"].includes(request.method) && new URL(request.url).pathname;
    if (path === "/project" && hasToken(request, token)) return Response.json(project.describe());
    if (path === "/project") return new Response(null, { status: 401 });
    return path === "/" ? new Response(page.body, page) : handler.fetch(request);
  }

  const { url } = listener;
  if (first) await createSessionClient({ url, token }).create(first);
  const query = first ? `?session=${first.name}` : "";
  const address = `${flags.origin ?? url}/${query}#token=${encodeURIComponent(token)}`;
  if (flags.json) process.stdout.write(jsonLine({ type: "listening", url, token, page: address }));
  else console.log(`Serving ${oneLine(project.folder)}. Open this address, and keep it to yourself:\n${address}`);
  await stopped;
  interrupt = () => void handler.close({ graceMs: 0 }).catch(() => {});
  // The port is freed first, so that whoever reads the line can start the next server.
  listener.stopAccepting();
  console.error(STOPPING);
  await handler.close({ graceMs: GRACE_MS });
}

/** Every session would give the same warning, such as that there is no isolation. */
function createLog(): (message: string) => void {
  const warned = new Set<string>();
  return (message) => {
    if (!warned.has(message)) console.error(oneLine(message));
    if (message.startsWith("Warning") && warned.size < MAX_REMEMBERED_LINES) warned.add(message);
  };
}
