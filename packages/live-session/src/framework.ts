// What the adapters of agent frameworks share.
export { adapterOf, type FrameworkAgent, type Pass } from "./framework/adapter.ts";
export { BLANK_SCREEN, blankScreenNotice } from "./framework/blank-screen.ts";
export { currentCall } from "./framework/current-call.ts";
export {
  type Connection,
  FrameworkLink,
  type FrameworkCall,
  type Outcome,
  type ToolTraits,
} from "./framework/link.ts";
export { type AgentSessionOptions, openAgentSession } from "./framework/open.ts";
export { applyChanges, type Change, changesSince, snapshotOf, toJson } from "./framework/state.ts";
