export { type StreamPair, streamTransport } from "./transport/node-streams.ts";
export { guardStdout, stdioTransport, type StdoutGuard } from "./transport/stdio.ts";
