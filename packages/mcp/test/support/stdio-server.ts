import { serveMcpStdio } from "../../dist/server.js";
import { sampleTools } from "./tools.ts";

await serveMcpStdio({ name: "sample", tools: sampleTools(), tickMs: 100 }).closed;
console.error("closed");
