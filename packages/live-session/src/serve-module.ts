// The program that `moduleRunner` starts. Its argument is the URL of a module whose default export is an AgentFactory.
import { stdioTransport } from "@fairlead/frame-codec/node";
import { codeOf, messageOf } from "@fairlead/internals";
import type { AgentFactory } from "./runner/adapter.ts";
import { serveSession } from "./runner/serve.ts";

const [, , url = ""] = process.argv;

// The module is loaded inside the factory, so that its faults reach the host, and its prints are kept off the wire.
const agent: AgentFactory = async (setup) => {
  const loaded = (await import(url).catch((cause: unknown) => {
    const advice = codeOf(cause) === "ERR_MODULE_NOT_FOUND" ? ". If it exists, add it to moduleRunner's readable" : "";
    throw new Error(`${url} cannot be loaded: ${messageOf(cause)}${advice}`, { cause });
  })) as { default?: unknown };
  if (typeof loaded.default !== "function") throw new Error(`The default export of ${url} must be an AgentFactory`);
  return (loaded.default as AgentFactory)(setup);
};

await serveSession(stdioTransport({ framing: "base64-lines" }), { agent });
// A tool that is still at work has no session any more.
process.exit();
