export { openApiDocument } from "./api/openapi.ts";
export { SessionHttpError, type SessionHttpErrorCode } from "./errors.ts";
export { createSessionHandler, type SessionHandler } from "./handler.ts";
export type {
  Access,
  GoBack,
  HandlerEvent,
  HandlerLimits,
  OpenRequest,
  QueuedTask,
  ServedSession,
  SessionFiles,
  SessionHandlerOptions,
  TaskQueue,
} from "./options.ts";
