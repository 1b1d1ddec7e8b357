export { type WebStreamPair, webTransport } from "./transport/web-streams.ts";
