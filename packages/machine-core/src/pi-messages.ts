// Apart from `./pi`, so that an extension inside pi can use it without loading a second pi.
export { fromPiMessages } from "./pi/messages.ts";
