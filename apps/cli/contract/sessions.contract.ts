// What is asserted is the protocol. All that is asked of the model is to copy a command into a call.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { APIS, eventually, type LlamaServer, newProject, ofType, prose, startLlama } from "./llama-server.ts";

let server: LlamaServer;
beforeAll(async () => {
  server = await startLlama("--ctx-size", "4096");
});
afterAll(() => server?.close());

describe.each(APIS)("%s", (api) => {
  test("run: the model's call is carried out, and its result is taken back", async () => {
    const project = newProject(server, api);
    const { status, events, result } = await project.run("Run: echo one >> log.txt").done;
    expect([status, result]).toMatchObject([0, { reason: "completed", turns: 2 }]);
    expect(ofType(events, "tool_call")).toMatchObject([
      { name: "bash", arguments: { command: "echo one >> log.txt" } },
    ]);
    expect(readFileSync(join(project.cwd, "log.txt"), "utf8")).toBe("one\n");
    expect(
      ofType(events, "text_delta")
        .map(({ text }) => text)
        .join(""),
    ).toBe(result!.answer);
    expect(ofType(events, "model_failed")).toEqual([]);
  });

  test("resume after a kill in a tool: it does not run again, and the model is told", async () => {
    const project = newProject(server, api);
    const log = join(project.cwd, "log.txt");
    const first = project.run("Run: echo one >> log.txt; sleep 600");
    await eventually(() => existsSync(log) && readFileSync(log, "utf8"));
    first.child.kill("SIGKILL");
    await first.done;
    const { status, events } = await project.resume().done;
    expect([status, readFileSync(log, "utf8")]).toEqual([0, "one\n"]);
    expect(ofType(events, "tool_result")).toMatchObject([
      { isError: true, content: expect.stringContaining("unknown") },
    ]);
  });

  test.each([
    ["SIGKILL", null],
    ["SIGINT", 130],
  ] as const)("%s in a model call stops the server's work, and the session goes on", async (signal, status) => {
    const project = newProject(server, api);
    const log = server.watchLog();
    const first = project.run(prose(`${signal} ${api} lamp`, 15));
    await eventually(() => log().includes("processing task"));
    first.child.kill(signal);
    expect((await first.done).status).toBe(status);
    await eventually(() => log().includes("cancel task"));
    const { events } = await project.resume(...(signal === "SIGINT" ? ["Run: pwd"] : [])).done;
    expect([ofType(events, "model_reply").length > 0, ofType(events, "model_failed")]).toEqual([true, []]);
  });

  test("overflow of a window that the session was not told of is summarised", async () => {
    const small = await startLlama("--ctx-size", "1792");
    onTestFinished(() => small.close());
    const project = newProject(small, api);
    writeFileSync(join(project.cwd, "a.txt"), prose("lamp", 22));
    expect((await project.run("Run: cat a.txt").done).status).toBe(0);
    const { events } = await project.resume("Run: tac a.txt").done;
    const refusal = { message: expect.stringContaining("exceeds the available context size") };
    expect(ofType(events, "model_failed")).toMatchObject([refusal]);
    // The model may ramble after its own summary. What counts is that the server takes the conversation again.
    const afterRefusal = events.slice(events.findIndex(({ type }) => type === "model_failed"));
    const kinds = ofType(afterRefusal, "model_reply").map(({ isCompaction }) => (isCompaction ? "summary" : "turn"));
    expect(kinds.join(" ")).toMatch(/^(summary )+turn/);
  });
});
