import type { ChatHooks, ChatSession } from "@fairlead/chat";
import { endpointOptions } from "@fairlead/cli-kit";
import type { Harness, History } from "@fairlead/harness";
import { resolveModel } from "@fairlead/harness/model";
import type { Command } from "commander";
import { coding, type SessionRecipe } from "../recipes.ts";
import { commandFor } from "../session/commands.ts";
import { addNameFlags, addSessionFlags, type SessionFlags } from "../session/flags.ts";
import { sessionsIn } from "../session/folders.ts";
import { openSessionHistory } from "../session/history.ts";
import { withModel } from "../session/merge-flags.ts";
import { findSession, type StartedSession, startSession } from "../session/start.ts";
import { openState } from "../session/state.ts";

export function addChat(program: Command): void {
  addNameFlags(addSessionFlags(program.command("chat"), "python")).action(async (flags: SessionFlags) => {
    process.exitCode = await chat(flags, coding, "chat");
  });
}

/** Holds a chat, and gives the exit status. `command` is the one that leads back to it, such as `codeact`. */
export async function chat(given: SessionFlags, recipe: SessionRecipe, command: string): Promise<number> {
  if (await hasAgent(given, recipe)) return (await import("../session/agent-chat.ts")).chatWithAgent(given, recipe);
  const { holdChat } = await import("@fairlead/chat");
  const { state } = given;
  return holdChat({
    open: (hooks) => open(given, recipe, hooks),
    chatCommand: (name, folder) =>
      commandFor([command, "--session", name, ...(folder ? ["--cwd", folder] : [])], [], folder ? { state } : given),
    diffCommand: (name) => commandFor(["diff"], [name], { state }),
  });
}

async function hasAgent(given: SessionFlags, recipe: SessionRecipe): Promise<boolean> {
  if (given.agent !== undefined) return true;
  if (given.session === undefined && !given.continue) return false;
  await using state = await openState(given.state);
  return (await findSession(given, recipe, state.store)).saved?.settings.agent !== undefined;
}

/** `first` has the sandbox to go on in. */
async function open(
  given: SessionFlags,
  recipe: SessionRecipe,
  hooks: ChatHooks,
  first?: StartedSession,
): Promise<ChatSession> {
  const started = await startSession(given, recipe, {
    ...hooks,
    within: first?.harness,
    isAttended: process.stdin.isTTY,
  });
  const { flags } = started;
  const owner = first ?? started;
  const pause = async (): Promise<void> => (first ? started[Symbol.asyncDispose]() : started.session.close());
  const { state, record, replay, replayMatch } = given;
  const place = { state, record, replay, replayMatch, session: started.session.name };
  return {
    ...started,
    folder: flags.workspace,
    model: flags.model ?? "",
    maxCost: flags.maxCost,
    async findWindowTokens() {
      const known = await resolveModel({ ...endpointOptions(flags), needsKey: false }).catch(() => {});
      return flags.contextWindow ?? known?.model.contextWindow;
    },
    async checkModel(model) {
      await resolveModel({ ...endpointOptions(withModel(flags, model)), needsKey: replay === undefined });
    },
    pause,
    [Symbol.asyncDispose]: () => pause().finally(() => owner[Symbol.asyncDispose]()),
    goOn: (model) =>
      open({ ...(model === undefined ? flags : withModel(flags, model)), ...place }, recipe, hooks, owner),
    restart: () => open({ ...flags, ...place }, recipe, hooks),
    openHistory: () => openHistory(state, place.session, hooks.signal, owner.harness),
    // Another session has settings of its own.
    openOther: (name) =>
      open({ ...(name === undefined && flags), ...place, session: name, workspace: flags.workspace }, recipe, hooks),
    async *others() {
      for await (const other of sessionsIn(started.store, flags.workspace, recipe.app, hooks.signal))
        if (other.name !== place.session && !other.hasAgent) yield other;
    },
  };
}

async function openHistory(
  place: string | undefined,
  name: string,
  signal: AbortSignal,
  within: Harness,
): Promise<History> {
  const state = await openState(place);
  try {
    const history = await openSessionHistory(state, name, signal, within);
    const close = (): Promise<void> => history.close().finally(() => state.close());
    return { ...history, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await state.close();
    throw error;
  }
}
