import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { JsonObject } from "../../json.ts";
import type { Api } from "../../upstream.ts";
import type { Conversation } from "../history.ts";

/** A request as it arrived. */
export interface Sent extends Conversation {
  api: Api;
  body: JsonObject;
  rawBody: string;
  headers: IncomingHttpHeaders;
}

export interface Fault {
  message: string;
  /** Default 400. */
  status?: number;
  /** Fields of the provider's error object that differ from its usual ones. */
  fields?: JsonObject;
}

/** A string is a fault with just that message. Anything falsy is no fault. */
export type Finding = Fault | string | false | undefined;

/** `window` is infinite if the test set none. */
export type Rule = (sent: Sent, window: number) => Finding;

export interface Profile {
  /** The APIs served, the usual one first, each with its rules. The first fault found is the answer. */
  rules: Partial<Record<Api, Rule[]>>;
  errorBody(fault: Fault & { status: number }): unknown;
  /** Refuses a request that is over the window, or gives the body that the model sees instead. */
  overflow(sent: Sent, size: { tokens: number; window: number }): Fault | { body: JsonObject };
  defaultWindow?: number;
  /** A Chat stream ends with usage though the request did not ask for it. */
  alwaysStreamsUsage?: boolean;
  /** Makes a call id from 24 hexadecimal digits. */
  callId(digits: string): string;
  /** Changes a reply, in place, to the provider's own form. */
  finish?(reply: JsonObject, sent: Sent): void;
}

/** Ids and signatures are digests, so they hold on another instance, as they do after a provider's restart. */
export function digest(...values: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 24);
}
