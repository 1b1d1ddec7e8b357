export type { AcpMcpServer, AcpOpenRequest } from "./acp/editor-session.ts";
export { type AcpAgent, type AcpOptions, serveAcp } from "./acp/serve.ts";
