import type { FrameError } from "../errors.ts";
import type { Frame } from "./definitions.ts";

/** What the two halves of a channel need from it. */
export interface Wire {
  send(frame: Frame): Promise<void>;
  /** Sends one of the channel's own frames, if the peer takes them. */
  control(frame: Frame): void;
  report(error: FrameError): void;
}
