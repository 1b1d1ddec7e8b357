import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { duplexPair } from "node:stream";
import { transportPair } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { commandRunner, type Runner, socketRunner, streamRunner } from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { listenForHost, serveSession } from "../src/runner.ts";
import { call, localRunner, setUp, tool } from "./support/harness.ts";

test("a session runs over any duplex stream, past a login banner", async () => {
  const runner = streamRunner(() => {
    const [ours, theirs] = duplexPair();
    theirs.write("Welcome to the box!\n");
    void serveSession(streamTransport(theirs, { framing: "base64-lines" }), { agent: piAgent() });
    return ours;
  });
  const { session, eventsOf } = await setUp(["hello"], { runner });
  expect((await session.prompt("go")).answer).toBe("hello");
  expect(eventsOf("warning")).toMatchObject([{ message: expect.stringContaining("Welcome to the box!") }]);
});

test.each(["50% done", "done"])("a frame that %j damages costs a runner, and does not hang the run", async (noise) => {
  let isDamaged = false;
  const runner = streamRunner(() => {
    const [ours, theirs] = duplexPair();
    const transport = streamTransport(theirs, { framing: "base64-lines" });
    const send = transport.send.bind(transport);
    transport.send = (frame) => {
      if (!isDamaged && (frame as { type: string }).type === "tool_request") isDamaged = theirs.write(noise) || true;
      return send(frame);
    };
    void serveSession(transport, { agent: piAgent() });
    return ours;
  });
  const execute = vi.fn();
  const { session, eventsOf } = await setUp([call("a"), "done"], { runner, tools: [tool("a", execute)] });
  expect((await session.prompt("go")).answer).toBe("done");
  expect(execute).toHaveBeenCalledOnce();
  expect(eventsOf("runner_lost")).toMatchObject([{ message: expect.stringContaining("damaged") }]);
});

test("a runner that keeps reattaching is journalled only so often between steps", async () => {
  let flap = () => {};
  const runner: Runner = {
    start(context) {
      flap = () => Array.from({ length: 500 }, () => context.onReattached());
      return localRunner().start(context);
    },
  };
  const { session, eventsOf } = await setUp(() => (flap(), "hi"), { runner });
  for (const count of [20, 40]) {
    await session.prompt("go");
    expect(eventsOf("runner_reattached")).toHaveLength(count);
  }
});

describe("a command", () => {
  test.each([
    [{ command: "/bin/sh", args: ["-c", "echo no licence >&2; exit 3"] }, /2 times.*status 3.*no licence/],
    [{ command: "no-such-runner" }, /cannot be started.*no-such-runner/],
  ])("%j ends the run with the cause", async (command, cause) => {
    const { session } = await setUp([], { runner: commandRunner(command), maxRunnerLosses: 2 });
    expect(await session.prompt("go")).toMatchObject({ reason: "error", error: expect.stringMatching(cause) });
  });

  test("that never greets is given up on", async () => {
    const runner = commandRunner({ command: "/bin/sh", args: ["-c", "cat >/dev/null"] });
    const { session } = await setUp([], { runner, maxRunnerLosses: 1, startTimeoutMs: 50 });
    expect((await session.prompt("go")).error).toContain("not ready within 50 ms");
  });
});

describe("a Unix socket", () => {
  async function listening(lingerMs?: number) {
    const path = join(tempDir(), "r.sock");
    const stop = new AbortController();
    const agent = vi.fn(piAgent());
    const ended = listenForHost({ path, agent, lingerMs, signal: stop.signal });
    onTestFinished(() => (stop.abort(), ended));
    await until(() => existsSync(path));
    return { path, agent, ended };
  }

  test("is reattached however often it breaks, and nothing is repeated", async () => {
    const { path, agent } = await listening();
    expect(statSync(path).mode & 0o077).toBe(0);
    const sockets: Socket[] = [];
    const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
    const relay = createServer((near) => {
      const far = connect(path);
      for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
      near.pipe(far).pipe(near);
    }).listen(`${path}2`);
    await once(relay, "listening");
    onTestFinished(() => void relay.close());

    const execute = vi.fn(() => (cut(), "ok"));
    const script = ({ turn }) => (cut(), turn < 3 ? call("a") : "done");
    const { session, model, eventsOf } = await setUp(script, {
      runner: socketRunner({ path: `${path}2` }),
      tools: [tool("a", execute)],
    });
    expect((await session.prompt("go")).answer).toBe("done");
    expect([agent.mock.calls.length, model.requests.length, execute.mock.calls.length]).toEqual([1, 4, 3]);
    expect(eventsOf("runner_reattached")).toHaveLength(7);
  });

  test("serves the next host afresh", async () => {
    const { path, agent } = await listening();
    const { session, open } = await setUp(() => "hi", { runner: socketRunner({ path }) });
    await session.prompt("one");
    expect((await (await open()).prompt("two")).reason).toBe("completed");
    expect(agent).toHaveBeenCalledTimes(2);
  });

  test("with no host ends by itself, and a host then says that it cannot reach it", async () => {
    const { path, ended } = await listening(300);
    await ended;
    const { session } = await setUp([], {
      runner: socketRunner({ path, reattachMs: 200 }),
      maxRunnerLosses: 1,
    });
    expect((await session.prompt("go")).error).toContain("cannot be reached");
  });
});

describe("a runner of the base wire, or one that misbehaves", () => {
  type Send = (frame: object) => void;
  function handmade(onFrame: (frame: ReturnType<typeof JSON.parse>, send: Send) => void, features?: string[]): Runner {
    return {
      async start() {
        const [ours, theirs] = transportPair();
        const send: Send = (frame) => void theirs.send(frame).catch(() => {});
        const receive = (frame) =>
          frame.type === "session_start"
            ? send({ type: "state", status: "idle", turns: 0, restorable: true })
            : onFrame(frame, send);
        theirs.start({ onFrame: receive, onError() {}, onClose() {} });
        send({ type: "hello", features });
        return { transport: ours, stop: async () => undefined };
      },
    };
  }
  const openai_body = { model: "a dearer one", stream: true, messages: [{ role: "user", content: "hi" }] };

  test("gets whole completions from the pinned model, and no more turns than the limit", async () => {
    const texts: string[] = [];
    let [req_id, msg_id] = [0, ""];
    const runner = handmade((frame, send) => {
      msg_id = frame.msg_id ?? msg_id;
      if (frame.completion) texts.push(frame.completion.choices[0].message.content);
      if (frame.type === "abort") send({ type: "state", status: "idle", turns: 0, reason: "completed", msg_id });
      else if (!frame.error) send({ type: "llm_request", req_id: ++req_id, openai_body });
    });
    const { session, model } = await setUp(() => "more", { runner, maxTurns: 2 });
    expect((await session.prompt("go")).reason).toBe("turn_limit");
    expect([texts, model.requests.map(({ body }) => body.model)]).toEqual([
      ["more", "more"],
      ["scripted", "scripted"],
    ]);
  });

  test("is given up on when it falls silent", async () => {
    const limits = { runnerSilenceMs: 40, maxRunnerLosses: 1 };
    const { session } = await setUp([], { runner: handmade(() => {}), ...limits });
    expect((await session.prompt("go")).error).toContain("silent");
  });

  test("gets no more turns than the limit by asking for them all at once", async () => {
    const runner = handmade((frame, send) => {
      if (frame.type === "user_message")
        for (let req_id = 1; req_id <= 5; req_id++) send({ type: "llm_request", req_id, openai_body });
    });
    const { session, model } = await setUp(() => "more", { runner, maxTurns: 2 });
    expect((await session.prompt("go")).reason).toBe("turn_limit");
    expect(model.requests.length).toBeLessThanOrEqual(2);
  });

  test.each([
    [() => [{ type: "state", status: "idle", turns: 0, reason: "completed", msg_id: "invented" }], "not given"],
    [() => [{ type: "tool_request", req_id: 1, name: 7 }], "cannot be used"],
    [(msg_id) => [{ type: "checkpoint", keep: 9, append: [], turns: 0, msg_id }], "does not fit"],
    [(msg_id) => [1, 2].map(() => ({ type: "checkpoint", keep: 0, append: ["x"], turns: 0, msg_id })), "out of turn"],
    [() => [{ type: "episode_error", note: "no agent" }], "no agent"],
  ])("fails the run with the cause (%#)", async (frames, cause) => {
    const runner = handmade(
      (frame, send) => frame.type === "user_message" && frames(frame.msg_id).forEach(send),
      ["stream", "resume"],
    );
    const { session } = await setUp([], { runner });
    expect(await session.prompt("go")).toMatchObject({ reason: "error", error: expect.stringContaining(cause) });
  });
});

test("a runner's bad options are refused at once", async () => {
  const refusal = expect.objectContaining({ code: "invalid_option" });
  expect(() => commandRunner({ command: "node", transport: "tcp" as never })).toThrow(refusal);
  expect(() => commandRunner({ command: "node", isolation: "yes" as never })).toThrow(refusal);
  expect(() => socketRunner({ path: "runner.sock", reattachMs: -1 })).toThrow(refusal);
  const listening = listenForHost({ path: join(tempDir(), "s"), agent: piAgent(), lingerMs: Number.NaN });
  await expect(listening).rejects.toEqual(refusal);
});
