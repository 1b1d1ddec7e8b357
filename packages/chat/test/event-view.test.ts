import { stripVTControlCharacters } from "node:util";
import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import { expect, test } from "vitest";
import { EventView } from "../src/event-view.ts";
import { Transcript } from "../src/transcript.ts";

const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 };
const message = (text: string) => ({ type: "user_message", messageId: text, text });
const reply = (text: string) => ({ type: "model_reply", callId: "model", text, usage, durationMs: 1 });
const delta = (text: string) => ({ type: "text_delta", callId: "model", text });
const result = (messageId: string, answer: string) => ({
  type: "result",
  reason: "completed",
  messageId,
  answer,
  usage,
  turns: 1,
});
const edit = (callId: string, from: string) => [
  { type: "tool_call", callId, name: "edit", arguments: { path: "a.txt" } },
  {
    type: "tool_result",
    callId,
    content: "Edited",
    files: { from, count: 1, changes: [{ path: "a.txt", kind: "changed" }] },
  },
];

function setUp() {
  const transcript = new Transcript(() => {});
  const view = new EventView(transcript, async ({ from }) => {
    if (from === "gone") throw new Error("No such snapshot");
    return ReadableStream.from(["diff --git a/a.txt b/a.txt\n@@ -1 +1 @@\n-old\n+new\u001b[2J\n"]);
  });
  let seq = 0;
  const stamp = (event: { type: string }) => ({ ...event, at: 0, ...(event.type !== "text_delta" && { seq: ++seq }) });
  return {
    view,
    show: (...events: { type: string }[]) => events.forEach((event) => view.show(stamp(event) as SessionEvent)),
    showPast: (events: { type: string }[]) => view.showPast(ReadableStream.from(events.map(stamp) as StoredEvent[])),
    screen: () => stripVTControlCharacters(transcript.render(100).join("\n")),
  };
}

test("a reply is shown once, starts anew after a failure, and an answer that was only submitted is added", () => {
  const { show, screen, view } = setUp();
  const failure = { type: "model_failed", callId: "model", message: "Overloaded", attempt: 1, retryInMs: 0 };
  show(
    message("one"),
    delta("Ha"),
    failure,
    delta("**Who"),
    delta("le**"),
    reply("**Whole**"),
    result("one", "**Whole**"),
  );
  show(message("two"), reply("Not streamed"), result("two", "Submitted"));
  expect(screen()).toMatch(
    /> one\n+Ha\nOverloaded.*\n+Whole\ncompleted.*\n+> two\n+Not streamed\n+Submitted\ncompleted/,
  );
  expect(view.contextTokens).toBe(110);
});

test("a message is queued only while an earlier one has no result", () => {
  const { show, screen } = setUp();
  show(message("one"), message("late"), result("one", ""), message("steer"), result("steer", ""), message("next"));
  expect(screen().match(/> \w+(?=\nQueued)/g)).toEqual(["> late", "> steer"]);
});

test("a diff takes its place under its call, and without the snapshots the files are named", async () => {
  const { show, screen, view } = setUp();
  show(...edit("first", "kept"), ...edit("second", "gone"), reply("Done"));
  await view.settled();
  expect(screen()).toMatch(/● edit a.txt\n.*-old\n  \+new\\u001b\[2J\n● edit a.txt\n  Changed 1 file: ~a.txt\n+Done/s);
  expect(screen()).not.toContain("Edited");
});

test("of a long past only the end is shown, yet the run that it leaves unfinished is known", async () => {
  const { show, showPast, screen, view } = setUp();
  const replies = Array.from({ length: 100 }, (_, index) => reply(`reply ${index}`));
  await showPast([message("first"), edit("open", "kept")[0]!, ...replies]);
  show(message("steer"));
  expect(screen()).toMatch(/^What came earlier.*\n+reply 0\n[^]*reply 99\n+Resumed here.\n+> steer\nQueued/);
  expect(view.runningTools).toEqual(["edit"]);
});
