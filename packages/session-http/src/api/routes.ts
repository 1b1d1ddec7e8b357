// The one list of routes, from which both the handler and the OpenAPI document are made.
import type { z } from "zod";
import * as schemas from "./schemas.ts";

export interface Route {
  method: "get" | "post" | "delete";
  path: string;
  summary: string;
  /** A body for `post`, and a query for `get`. */
  input?: z.ZodObject;
  status: 200 | 201 | 202;
  reply: z.ZodType;
}

export const ROUTES = {
  list: {
    method: "get",
    path: "/sessions",
    summary: "Lists sessions, the most recently changed first, without their children",
    input: schemas.listQuery,
    status: 200,
    reply: schemas.listReply,
  },
  create: {
    method: "post",
    path: "/sessions",
    summary: "Starts a session. The same name and message again start nothing",
    input: schemas.createBody,
    status: 201,
    reply: schemas.nameReply,
  },
  inspect: {
    method: "get",
    path: "/sessions/:name",
    summary: "Gives a session's status, waits and last result",
    status: 200,
    reply: schemas.detailsReply,
  },
  delete: {
    method: "delete",
    path: "/sessions/:name",
    summary: "Stops a session, and removes it with its children and files",
    status: 200,
    reply: schemas.nameReply,
  },
  history: {
    method: "get",
    path: "/sessions/:name/history",
    summary: "Gives a page of stored events, from the end backwards",
    input: schemas.historyQuery,
    status: 200,
    reply: schemas.historyReply,
  },
  events: {
    method: "get",
    path: "/sessions/:name/events",
    summary: "Streams the stored events, each with its seq as its id, and then all events as they happen",
    input: schemas.eventsQuery,
    status: 200,
    reply: schemas.eventReply,
  },
  send: {
    method: "post",
    path: "/sessions/:name/messages",
    summary: "Starts a run, or steers the one under way. It answers once the message is durable",
    input: schemas.sendBody,
    status: 202,
    reply: schemas.idReply,
  },
  answer: {
    method: "post",
    path: "/sessions/:name/waits/:id",
    summary: "Answers a wait. The first answer counts, and a repeat of it is harmless",
    input: schemas.answerBody,
    status: 200,
    reply: schemas.idReply,
  },
  abort: {
    method: "post",
    path: "/sessions/:name/abort",
    summary: "Stops the run, if there is one",
    input: schemas.abortBody,
    status: 200,
    reply: schemas.nameReply,
  },
  diff: {
    method: "get",
    path: "/sessions/:name/diff",
    summary: "Gives what the session, or one step of it, has changed in its files",
    input: schemas.diffQuery,
    status: 200,
    reply: schemas.diffReply,
  },
  patch: {
    method: "get",
    path: "/sessions/:name/patch",
    summary: "Gives a whole patch, for git apply",
    input: schemas.scopeQuery,
    status: 200,
    reply: schemas.patchReply,
  },
  review: {
    method: "get",
    path: "/sessions/:name/review",
    summary: "Lists the changed files with their counts, or gives one file's diff",
    input: schemas.reviewQuery,
    status: 200,
    reply: schemas.reviewReply,
  },
  reviewWait: {
    method: "get",
    path: "/sessions/:name/waits/:id/review",
    summary: "Gives the diff of an edit that waits for approval, if it can be told",
    status: 200,
    reply: schemas.reviewWaitReply,
  },
  undo: {
    method: "post",
    path: "/sessions/:name/undo",
    summary: "Takes back the files and the conversation of an idle session",
    input: schemas.undoBody,
    status: 200,
    reply: schemas.undoReply,
  },
  redo: {
    method: "post",
    path: "/sessions/:name/redo",
    summary: "Takes back the last undo",
    input: schemas.redoBody,
    status: 200,
    reply: schemas.undoReply,
  },
  takeBack: {
    method: "post",
    path: "/sessions/:name/take-back",
    summary: "Takes back changes to some files of an idle session, and leaves the conversation",
    input: schemas.takeBackBody,
    status: 200,
    reply: schemas.outcomeReply,
  },
  apply: {
    method: "post",
    path: "/sessions/:name/apply",
    summary: "Brings the changes of a fork or a copy into the folder that it came from",
    input: schemas.applyBody,
    status: 200,
    reply: schemas.applyReply,
  },
  fork: {
    method: "post",
    path: "/sessions/:name/fork",
    summary: "Makes a new session from a step, in a folder that the server chooses",
    input: schemas.forkBody,
    status: 201,
    reply: schemas.forkReply,
  },
} as const satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;
export type InputOf<Name extends RouteName> = (typeof ROUTES)[Name] extends { input: infer Schema }
  ? z.output<Schema>
  : object;
