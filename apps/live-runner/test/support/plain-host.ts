// A host that knows only the base wire, written without this project's codec so that it checks the bytes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { tempDir, until } from "@fairlead/testkit";
import { onTestFinished } from "vitest";

export const RUNNER = join(import.meta.dirname, "../../dist/bin.cjs");
export const BASH = {
  name: "bash",
  description: "Runs a command",
  parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

const encode = (frame: unknown) => `${Buffer.from(JSON.stringify(frame)).toString("base64")}\n`;

export function says(content: string, extra = {}) {
  return { choices: [{ index: 0, message: { role: "assistant", content, ...extra } }] };
}

export function calls(list: [name: string, input: object | string][], extra = {}, finish_reason = "tool_calls") {
  const tool_calls = list.map(([name, input], index) => ({
    id: `call_${index}`, // the same ids in every turn, as some models give
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  return { choices: [{ index: 0, finish_reason, message: { role: "assistant", tool_calls, ...extra } }] };
}

/** Node gives its children sockets. `redirect`, in bash's words, puts other things in their place. */
export function startRunner({ env = {}, cwd = tempDir(), bin = RUNNER, args = [] as string[], redirect = "" } = {}) {
  const argv = [process.execPath, bin, ...args];
  const [command, ...rest] = redirect ? ["bash", "--norc", "-c", `exec "$@" ${redirect}`, "bash", ...argv] : argv;
  const child = spawn(command!, rest, { cwd, env: { PATH: process.env.PATH, ...env } });
  const exit = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exit;
  });
  const frames: ReturnType<typeof JSON.parse>[] = [];
  const junk: string[] = [];
  let stderr = "";
  let cursor = 0;
  child.stdin.on("error", () => {});
  child.stderr.on("data", (text) => (stderr += text));
  createInterface(child.stdout).on("line", (line) => {
    try {
      frames.push(JSON.parse(Buffer.from(line, "base64").toString()));
    } catch {
      junk.push(line);
    }
  });

  const send = (...sent: unknown[]) => void child.stdin.write(sent.map(encode).join(""));
  /** The very next frame, which must be of this type. */
  async function next(type?: string) {
    const frame = await until(() => frames[cursor]).catch(() =>
      Promise.reject(new Error(`No ${type}; stderr: ${stderr}`)),
    );
    cursor++;
    if (type && frame.type !== type)
      throw new Error(`Expected ${type}, got ${JSON.stringify(frame).slice(0, 400)}; stderr: ${stderr}`);
    return frame;
  }
  return {
    child,
    cwd,
    exit,
    frames,
    junk,
    stderr: () => stderr,
    send,
    next,
    async start(fields = {}) {
      await next("hello");
      send({
        type: "session_start",
        session_id: "0".repeat(32),
        system: "Be brief.",
        tools: [BASH],
        files: {},
        ...fields,
      });
      return next();
    },
    async prompt(msg_id: string, text = `text of ${msg_id}`) {
      send({ type: "user_message", msg_id, text });
      return next("state");
    },
    /** Answers the next model request, and gives its body. */
    async model(completion: unknown) {
      const { req_id, openai_body } = await next("llm_request");
      send({ type: "llm_response", req_id, completion });
      return openai_body;
    },
    async tool(content: string, is_error = false) {
      const request = await next("tool_request");
      send({ type: "tool_response", req_id: request.req_id, content, is_error });
      return request;
    },
    /** Resolves once the runner has dealt with all that was sent, and has said nothing else. */
    async sync() {
      send({ type: "ping", nonce: "sync" });
      await next("pong");
    },
  };
}

/** A request's conversation, a line a message. */
export function outline(body: { messages: { role: string; content: unknown; tool_calls?: unknown[] }[] }) {
  return body.messages.map(({ role, content, tool_calls }) => {
    const text = Array.isArray(content) ? content.map((part) => part.text).join("") : content;
    return `${role}: ${tool_calls ? `${tool_calls.length} calls` : String(text)}`;
  });
}
