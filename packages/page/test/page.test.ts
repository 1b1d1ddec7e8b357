import type { StoredEvent } from "@fairlead/live-session/host";
import { expect, test } from "vitest";
import type { PageSources } from "../src/static-api.ts";
import { renderPage } from "../src/static-page.tsx";

const MARKUP = '"><script>alert(1)</script>\u001b[2J\u202e';
const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 };
const reply = (text: string) => ({ type: "model_reply", text, usage, durationMs: 1 });

async function pageOf(sessions: Record<string, object[]>, files: object[] = []): Promise<string> {
  const sources: PageSources = {
    async *events(name) {
      yield* sessions[name]!.map((event, index) => ({ ...event, seq: index + 1, at: index }) as StoredEvent);
    },
    review: async () => ({ files }) as never,
  };
  return renderPage(Object.keys(sessions)[0]!, sources);
}

test("2,000 turns make a page little larger than their text, in which every mark leads to an entry", async () => {
  async function* events(): AsyncGenerator<StoredEvent> {
    for (let turn = 0; turn < 2000; turn++) {
      const [at, callId] = [turn * 86_400_000, `call_${turn}`];
      yield { type: "model_reply", seq: 3 * turn + 1, at, text: "next", usage, durationMs: 900 };
      yield { type: "tool_call", seq: 3 * turn + 2, at, callId, name: "bash", arguments: { command: "ls" } };
      yield { type: "tool_result", seq: 3 * turn + 3, at: at + 100, callId, content: "x".repeat(4096), isError: false };
    }
  }
  const page = await renderPage("long", { events });
  const found = (pattern: RegExp) => new Set(Array.from(page.matchAll(pattern), ([, id]) => id));
  expect(found(/href="#(e\d+)"/g).size).toBe(4000);
  expect(found(/href="#(e\d+)"/g)).toEqual(found(/id="(e\d+)"/g));
  expect(page.length).toBeLessThan(1.3 * 2000 * 4096);
  expect(page).toContain("67 min, with each pause cut");
});

test("whatever an event says stays text, in every kind of entry", async () => {
  const call = { callId: MARKUP, name: MARKUP, arguments: { [MARKUP]: MARKUP } };
  const files = { count: 1, changes: [{ path: MARKUP, kind: "added" }] };
  const events = [
    { type: "session_opened", name: MARKUP, model: MARKUP },
    { type: "user_message", messageId: "m", text: MARKUP },
    { type: "model_failed", attempt: 1, message: MARKUP, retryInMs: 1 },
    { type: "model_failed", attempt: 2, message: MARKUP, text: MARKUP },
    reply(MARKUP),
    { type: "wait_opened", id: MARKUP, kind: MARKUP, ...call },
    { type: "wait_settled", id: MARKUP, outcome: "answered", answer: MARKUP },
    { type: "tool_call", ...call },
    { type: "wait_opened", id: "a/child", kind: "child", session: `${MARKUP} lost`, ...call },
    { type: "runner_lost", message: MARKUP },
    { type: "tool_result", ...call, content: MARKUP, files, parts: [{ type: "image", mimeType: MARKUP, data: "" }] },
    { type: "warning", message: MARKUP },
    { type: "result", messageId: "m", reason: "error", error: MARKUP, answer: MARKUP, turns: 1, usage },
    { type: "forked", from: MARKUP },
  ];
  const hunks = [{ oldStart: 1, newStart: 1, lines: [`-${MARKUP}`, `+${MARKUP}!`, `\\${MARKUP}`] }];
  const diff = { hunks, notes: [MARKUP], images: { after: MARKUP } };
  const file = { path: `${MARKUP}.html`, movedFrom: MARKUP, kind: "changed", diff };
  const page = await pageOf({ [MARKUP]: events }, [file]);
  expect(page.match(/alert\(1\)/g)!.length).toBeGreaterThan(25);
  expect(["<script", "<img", "\u001b", "\u202e"].filter((text) => page.includes(text))).toEqual([]);
});

test("the totals hold a sub-agent's calls and tokens, unless the session that was forked paid for it", async () => {
  const task = (session: string) => [
    { type: "tool_call", callId: session, name: "task", arguments: {} },
    { type: "wait_opened", id: `${session}/child`, kind: "child", callId: session, session },
    { type: "tool_result", callId: session, content: "" },
  ];
  const page = await pageOf({
    fork: [reply("a"), ...task("old"), { type: "forked", from: "first" }, reply("b"), ...task("new")],
    old: [reply("by the old child")],
    new: [reply("by the new child")],
  });
  expect(page).toMatch(/Model calls<\/dt><dd>2<.*Tokens in<\/dt><dd>200<.*by the old child.*by the new child/s);
});
