import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { NodeOptions } from "./node.ts";

export interface ProductNode {
  options: NodeOptions;
  url: string;
  /** After SIGTERM the process must end by itself, and well. */
  stop(signal: "SIGTERM" | "SIGKILL"): Promise<void>;
}

/** The process ends with this one. */
export async function startNode(options: NodeOptions): Promise<ProductNode> {
  const child = fork(join(import.meta.dirname, "node.ts"), [JSON.stringify(options)]);
  const exited = once(child, "exit");
  const [port] = (await Promise.race([once(child, "message"), exited.then(() => assert.fail("It did not start"))])) as [
    number,
  ];
  return {
    options: { ...options, port },
    url: `http://127.0.0.1:${port}`,
    async stop(signal) {
      child.kill(signal);
      assert.deepEqual(await exited, signal === "SIGTERM" ? [0, null] : [null, signal]);
    },
  };
}
