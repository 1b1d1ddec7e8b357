export type { HistoryMessage } from "./testing/history.ts";
export { type ScriptedProfile, scriptedProfiles } from "./testing/judge.ts";
export {
  type Script,
  type ScriptedModel,
  type ScriptedModelOptions,
  type ScriptedRequest,
  startScriptedModel,
} from "./testing/scripted-model.ts";
export type { Step } from "./testing/step.ts";
