// All that a session needs in order to work in one folder: a sandbox, its tools, snapshots and the system prompt.
import { resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { messageOf } from "@fairlead/internals";
import { type SessionOptions, type SessionToolContext, subagentTool } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import { type WorkspaceToolOptions, workspaceTools } from "@fairlead/sandbox/tools";
import type { Snapshots } from "@fairlead/snapshots";
import type { Tool } from "@fairlead/tool-stream";
import { Closers } from "./closers.ts";
import { applyTaskTool, ownFiles } from "./files/child-files.ts";
import { relocator } from "./files/relocate.ts";
import { readRevision } from "./files/revision.ts";
import { folderOf, openStateSnapshots } from "./files/store.ts";
import { describeLostJobs, readPast } from "./past.ts";
import { openSandbox } from "./sandbox.ts";
import type { HarnessSettings, SettingLabels } from "./settings.ts";
import type { State } from "./state.ts";
import { orient } from "./surroundings.ts";

export type Tools = readonly Tool<SessionToolContext>[];

export interface EquipContext {
  sandbox: Sandbox<string>;
  /** True if a session of this name has been opened before. */
  isResumed: boolean;
  /** Hand it to `workspaceTools`, so that job ids go on from those of earlier hosts, and jobs' changes can be undone. */
  toolOptions?: WorkspaceToolOptions;
  /** Has something closed after the session and before the sandbox, or at once if the opening fails. */
  own<Resource extends AsyncDisposable>(this: void, resource: Resource): Resource;
  /** Sends a `warning` to `onEvent`. */
  warn(this: void, message: string): void;
  /** Adds a paragraph to the system prompt, such as the `instructions` of MCP servers. */
  instruct(this: void, text: string): void;
  signal: AbortSignal | undefined;
}

interface Plan {
  settings: Omit<HarnessSettings, "state"> & { name: string };
  /** The name of the top-level session. */
  rootName: string;
  state: State | undefined;
  store: Store | undefined;
  /** The caller's own, in place of the state's. */
  snapshots: Snapshots | undefined;
  contextWindow: number | undefined;
  tools: Tools;
  labels: SettingLabels | undefined;
  equip: ((this: void, context: EquipContext) => Tools | Promise<Tools>) | undefined;
  warn(this: void, message: string): void;
  signal: AbortSignal | undefined;
}

export interface Workplace extends AsyncDisposable {
  sandbox: Sandbox<string>;
  isResumed: boolean;
  /** What may differ between a request and its recording. */
  ignoreText: RegExp | undefined;
  options: Pick<SessionOptions, "system" | "tools" | "snapshots" | "readRevision" | "hasBackgroundJobs">;
}

export async function openWorkplace(plan: Plan): Promise<Workplace> {
  const { settings, state, store, contextWindow, labels, equip = standardTools, warn, signal } = plan;
  await using closers = new Closers();
  const { isResumed, startedAt, lostJobs, nextJobId } = await readPast(store, settings.name, signal);
  const snapshots = plan.snapshots ?? (settings.snapshots ? await snapshotsOrWarning(plan, closers) : undefined);
  // A database's folder may have been made only now.
  const stateFolders = snapshots && state?.folder !== undefined ? [state.folder] : [];
  const hidden = [...new Set([...(state?.privatePaths ?? []), ...stateFolders, ...(settings.hidden ?? [])])];
  const sandbox = closers.own(await openSandbox({ ...settings, hidden, labels, signal }, warn));
  const { text, ignoreText, relocate } = await orient(settings, { sandbox, startedAt, contextWindow, warn });

  const system = [settings.system, text];
  let jobs = 0;
  const onJob = (ended: Promise<void>): void => {
    jobs++;
    void ended.then(() => jobs--);
  };
  const equipment = await equip({
    sandbox,
    isResumed,
    toolOptions: { firstJobId: nextJobId, onJob },
    own: (resource) => closers.own(resource),
    warn,
    instruct: (text) => void system.push(text),
    signal,
  });
  const facts = [...(sandbox.briefing ?? []), ...describeLostJobs(lostJobs)];
  const tools = [...equipment, ...plan.tools, ...(settings.subagents ? subagentTools(plan, snapshots) : [])];
  const options = {
    system: [...system, facts.join("\n")].filter(Boolean).join("\n\n"),
    tools: tools.map(relocate),
    snapshots,
    readRevision: () => readRevision(sandbox.workspace),
    hasBackgroundJobs: () => jobs > 0,
  };
  return { sandbox, isResumed, ignoreText, options, [Symbol.asyncDispose]: closers.handOver() };
}

function standardTools({ sandbox, toolOptions }: EquipContext): Tools {
  return workspaceTools(sandbox, toolOptions);
}

async function snapshotsOrWarning(
  { settings, state, warn, signal }: Plan,
  closers: Closers,
): Promise<Snapshots | undefined> {
  folderOf(state);
  try {
    return closers.own(await openStateSnapshots(state as State, { ...settings, signal }));
  } catch (error) {
    signal?.throwIfAborted();
    // The sandbox says best what is wrong with a workspace.
    if (!messageOf(error).startsWith("workspace"))
      warn(`No snapshots can be taken, so what this session changes cannot be undone: ${messageOf(error)}`);
    return undefined;
  }
}

function subagentTools(plan: Plan, snapshots: Snapshots | undefined): Tools {
  const { settings, state, store, rootName, warn } = plan;
  // A child's copy is snapshotted into the state's store, so the parent must read that store to get the child's patch.
  if (!snapshots || plan.snapshots || !state || !store) return [subagentTool()];
  const files = ownFiles({
    ...settings,
    state,
    store,
    snapshots,
    rootName,
    warn,
    openCopy(name, folders, signal) {
      const moved = relocator(folders);
      const own = {
        name,
        workspace: moved(settings.workspace),
        readable: settings.readable?.map(moved),
        writable: settings.writable?.map(moved),
        hidden: settings.hidden?.map((path) => resolve(settings.workspace, path)),
      };
      return openWorkplace({ ...plan, settings: { ...settings, ...own }, signal });
    },
  });
  return [subagentTool({ ownFiles: files }), applyTaskTool({ store, snapshots, rootName })];
}
