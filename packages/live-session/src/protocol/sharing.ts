// What a host and a shared runner say on its stdin and stdout. Each session has a connection of its own, with the usual wire.
import { defineMessage, defineRequest } from "@fairlead/frame-codec";
import { z } from "zod";

/** The runner is to connect to the host's socket once more, and serve a new session there. */
export const dial = defineMessage("dial", z.object({}));

export const alive = defineRequest({
  request: defineMessage("are_you_alive", z.object({})),
  reply: defineMessage("alive", z.object({})),
});

/** A runner that sends nothing for this long holds its other sessions up, and is killed. */
export const STALL_MS = 10_000;
