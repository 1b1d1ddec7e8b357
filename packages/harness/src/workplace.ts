// All that a session needs in order to work in one folder: a sandbox, its tools, snapshots and the system prompt.
import { statSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { isSteerable } from "@fairlead/internals/host-files";
import { realPath } from "@fairlead/internals/project";
import { readOpening, type SessionOptions, type SessionToolContext, subagentTool } from "@fairlead/live-session/host";
import type { Sandbox, StandIn } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import type { Snapshots, Tracker } from "@fairlead/snapshots";
import type { Tool } from "@fairlead/tool-stream";
import type { AskUser } from "./approvals.ts";
import { Closers } from "./closers.ts";
import { invalid } from "./errors.ts";
import { applyTaskTool, ownFiles } from "./files/child-files.ts";
import { rootOfCopy } from "./files/copy-workspace.ts";
import { relocator, standInFor } from "./files/relocate.ts";
import { readRevision } from "./files/revision.ts";
import { findPlace, folderOf, openStateSnapshots, type Place, savePlace } from "./files/store.ts";
import { hostApprovals } from "./host-approvals.ts";
import type { ProjectRules } from "./project-rules.ts";
import { openSandbox } from "./sandbox.ts";
import type { SettingLabels } from "./settings/schemas.ts";
import type { HarnessSettings } from "./settings/table.ts";
import { withPaths } from "./settings/stored.ts";
import type { State } from "./state.ts";
import { orient, recordedFolder } from "./surroundings.ts";

export type Tools = readonly Tool<SessionToolContext>[];

export interface EquipContext {
  sandbox: Sandbox<string>;
  /** True if a session of this name has been opened before. */
  isResumed: boolean;
  /** Hand it to `connectMcpServers` and to `start` of a Python tool, so that what they write can be undone. */
  tracesWrites?: boolean;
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
  standIn: StandIn | undefined;
  /** Set for a child's copy, which is in its top session's store. */
  place?: Place;
  contextWindow: number | undefined;
  /** When the conversation was last summarised, or may have been taken back. */
  memory: { forgottenAt: number };
  askHost: AskUser | undefined;
  agentCalls: Iterable<Pick<SessionToolContext, "callTool">> | undefined;
  rules: ProjectRules | undefined;
  tools: Tools;
  labels: SettingLabels | undefined;
  equip: ((this: void, context: EquipContext) => Tools | Promise<Tools>) | undefined;
  /** Called once the sandbox has begun to open. From then on, no other sandbox is made with a program of this workspace. */
  onOpeningSandbox?: (() => void) | undefined;
  warn(this: void, message: string): void;
  signal: AbortSignal | undefined;
}

export interface Workplace extends AsyncDisposable {
  sandbox: Sandbox<string>;
  isResumed: boolean;
  memory: Plan["memory"];
  snapshots: Snapshots | undefined;
  /** What may differ between a request and its recording. */
  ignoreText: RegExp | undefined;
  options: Pick<SessionOptions, "system" | "tools" | "snapshots" | "readRevision">;
}

/** Of each open harness, for whatever goes on in the same sandbox. */
export const WORKPLACES: WeakMap<object, Workplace> = new WeakMap();

export async function openWorkplace(plan: Plan): Promise<Workplace> {
  const { settings, state, store, contextWindow, labels, equip = standardTools, warn, signal } = plan;
  await using closers = new Closers();
  const earlier = store && (await readOpening(store, settings.name, { signal }));
  const [isResumed, startedAt] = [earlier !== undefined, earlier?.startedAt ?? Date.now()];
  const hasFolder = state?.folder !== undefined && store !== undefined && !plan.snapshots;
  const place =
    plan.place ?? (hasFolder ? await findPlace(state, store, settings.name, settings.workspace) : undefined);
  const snapshots = plan.snapshots ?? (settings.snapshots ? await openOwnSnapshots(plan, place, closers) : undefined);
  const recorded = await recordedFolder(settings);
  const standIn = await chooseStandIn(plan, place, recorded);
  // A database's folder may have been made only now.
  const stateFolders = snapshots && state?.folder !== undefined ? [state.folder] : [];
  const hidden = [
    ...new Set([...(state?.privatePaths ?? []), ...stateFolders, ...recordings(settings), ...(settings.hidden ?? [])]),
  ];
  const { approveHost, follow } = hostApprovals(plan.askHost, plan.rules, plan.agentCalls);
  const opening = openSandbox({ ...settings, approveHost, hidden, standIn, labels, signal }, warn);
  plan.onOpeningSandbox?.();
  const sandbox = closers.own(await opening);
  if (sandbox.original !== undefined && !plan.place) {
    const place = `Commands cannot be shown this folder at ${sandbox.original} here`;
    warn(`${place}, so absolute paths in its files, as in a Python virtual environment, still lead there`);
  }
  const tracesWrites = snapshots !== undefined && !snapshots.isPrivate;
  const { memory } = plan;
  const site = {
    sandbox,
    startedAt,
    contextWindow,
    recorded,
    forgottenAt: () => memory.forgottenAt,
    asksAboutHosts: approveHost !== undefined,
    warn,
  };
  const { text, ignoreText, inform } = await orient(settings, site);

  const system = [settings.system, settings.appendSystem, text];
  const equipment = await equip({
    sandbox,
    isResumed,
    tracesWrites,
    own: (resource) => closers.own(resource),
    warn,
    instruct: (text) => void system.push(text),
    signal,
  });
  const tools = [
    ...[...equipment, ...plan.tools].map((tool) => sandbox.masked(inform(follow(tool)))),
    ...(settings.subagents ? subagentTools({ ...plan, place, standIn }, snapshots) : []),
  ];
  const lasting = snapshots && withOneTracker(snapshots, settings.name);
  const options = {
    system: [...system, sandbox.briefing.join("\n")].filter(Boolean).join("\n\n"),
    tools,
    snapshots: lasting,
    readRevision: () => readRevision(sandbox.workspace),
  };
  const close = closers.handOver();
  return { sandbox, isResumed, memory, snapshots: lasting, ignoreText, options, [Symbol.asyncDispose]: close };
}

/** A background job reports its writes to the tracker that it began with, so that one must last as long as the sandbox. */
function withOneTracker(snapshots: Snapshots, name: string): Snapshots {
  let own: Tracker | undefined;
  return {
    ...snapshots,
    track(options) {
      if (options.isPeek || options.name !== name) return snapshots.track(options);
      const tracker = (own ??= snapshots.track(options));
      return {
        willWrite: (by, write) => tracker.willWrite(by, write),
        look: (request) => tracker.look(request),
        forget: (receipts) => tracker.forget(receipts),
        isOwnChange: (steps, path, seen) => tracker.isOwnChange(steps, path, seen),
        close: async () => {},
      };
    },
  };
}

/** The host writes and obeys these, so no command may reach them. Only a file that exists can be hidden. */
function recordings({ record, replay, workspace, writable = [] }: Plan["settings"]): string[] {
  const open = [workspace, ...writable].map((path) => realPath(resolve(path)));
  const paths = [record ?? [], replay ?? []].flat().map((path) => resolve(path));
  for (const path of paths)
    if (isSteerable(path, open))
      throw invalid(`${path} goes through a link that commands can change: name the file itself`);
  if (record !== undefined && replay === undefined)
    attempt(() => writeFileSync(record, "", { flag: "wx", mode: 0o600 }));
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function standardTools({ sandbox }: EquipContext): Tools {
  return workspaceTools(sandbox);
}

async function openOwnSnapshots(
  plan: Plan,
  place: Place | undefined,
  closers: Closers,
): Promise<Snapshots | undefined> {
  const { settings, state, labels, signal } = plan;
  folderOf(state);
  try {
    const isPrivate = plan.place !== undefined;
    const snapshots = closers.own(
      await openStateSnapshots(state as State, place as Place, { ...settings, isPrivate, signal }),
    );
    if (!isPrivate) savePlace(state as State, settings.name, place as Place);
    return snapshots;
  } catch (error) {
    signal?.throwIfAborted();
    // The sandbox says best what is wrong with a workspace.
    if (messageOf(error).startsWith("workspace")) return undefined;
    const waiver = labels?.snapshots === undefined ? "set snapshots to false" : `give ${labels.snapshots}`;
    throw invalid(
      `No snapshots can be taken, so nothing could be undone: ${messageOf(error)}. To go on without, ${waiver}`,
    );
  }
}

/** A copy appears at its original's path, and a replay's folder at the path that its recording has. */
async function chooseStandIn(
  { settings, standIn }: Plan,
  place: Place | undefined,
  recorded: string | undefined,
): Promise<StandIn | undefined> {
  const workspace = realPath(resolve(settings.workspace));
  if (standIn || recorded === undefined) {
    const known = standIn ?? place?.standIn;
    return known && isWithin(workspace, known.copy) ? known : undefined;
  }
  if (recorded === workspace || recorded === "/") return undefined;
  const root = await rootOfCopy(settings);
  const way = `/${relative(root, workspace)}`;
  const hasSameWay = root !== workspace && recorded.endsWith(way) && recorded !== way;
  return hasSameWay
    ? { copy: root, original: recorded.slice(0, -way.length) }
    : { copy: workspace, original: recorded };
}

function subagentTools(plan: Plan, snapshots: Snapshots | undefined): Tools {
  const { settings, state, store, place, rootName, warn } = plan;
  // A child's copy is snapshotted into the state's store, so the parent must read that store to get the child's patch.
  if (!snapshots || plan.snapshots || !state || !store || !place) return [subagentTool()];
  const files = ownFiles({
    ...settings,
    state,
    store,
    place,
    snapshots,
    rootName,
    warn,
    openCopy(name, folders, signal) {
      const moved = relocator(folders);
      const own = {
        name,
        publish: [],
        readOnly: settings.readOnly?.map((path) => moved(resolve(settings.workspace, path))),
        hidden: settings.hidden?.map((path) => resolve(settings.workspace, path)),
      };
      return openWorkplace({
        ...plan,
        settings: { ...withPaths(settings, moved), ...own },
        standIn: standInFor(folders, plan.standIn),
        onOpeningSandbox: undefined,
        signal,
      });
    },
  });
  return [subagentTool({ ownFiles: files }), applyTaskTool({ store, snapshots, rootName })];
}
