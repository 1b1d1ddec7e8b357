// A runner that hosts the AI SDK's tool loop instead of pi.
import { stdioTransport } from "@fairlead/frame-codec/node";
import { serveSession } from "@fairlead/live-session/runner";
import { aiSdkAgent } from "./ai-sdk-agent.ts";

await serveSession(stdioTransport({ framing: "base64-lines" }), { agent: aiSdkAgent });
