import { expect, test } from "vitest";
import { classifyFailure, readCost } from "../src/providers.ts";

const retryInfo = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "45s" };

test.each([
  [{ message: "Rate limit reached. Please try again in 45s. Visit the docs" }, 45_000],
  [{ message: "Please try again in 1m30.5s." }, 90_500],
  [{ message: "Please try again in 20ms" }, 20],
  [{ message: "Please retry after 6 seconds." }, 6000],
  [{ message: "Please retry in 26.25s." }, 26_250],
  [{ message: "Please wait 2 minutes and 5 seconds before retrying." }, 125_000],
  [{ message: `${"Quota exceeded. ".repeat(60)}Try again in 1h` }, 3_600_000],
  [{ message: "Please retry in 3s", details: [{}, retryInfo] }, 45_000],
  [{ details: [{ retryDelay: { seconds: 7 } }] }, 7000],
  [
    { message: "Provider returned error", metadata: { raw: JSON.stringify({ error: { details: [retryInfo] } }) } },
    45_000,
  ],
  [{ retry_after: 3 }, 3000],
  [{ retryAfterMs: 250 }, 250],
  [{ resets_in_seconds: "60" }, 60_000],
  [{ message: "Limit of 5 requests in 60s. Try again in 3 months" }, undefined],
  [{ message: "Slow down", failed_generation: "try again in 9h" }, undefined],
])("the wait in %j is %s", (error, waitMs) => {
  expect(classifyFailure({ status: 429, message: "", error }).retryAfterMs).toBe(waitMs);
});

test("a header's wait comes before the body's, and a refusal that lasts has none", () => {
  const message = "Try again in 45s";
  const header = (name: string) => (name === "retry-after" ? "2" : undefined);
  expect(classifyFailure({ status: 503, message, header }).retryAfterMs).toBe(2000);
  expect(classifyFailure({ status: 400, message })).toEqual({ kind: "other", retryable: false });
  expect(classifyFailure({ status: 429, message, codes: "insufficient_quota" }).retryAfterMs).toBeUndefined();
});

test.each([
  [400, "tool_use_failed", "Tool choice is none, but model called a tool", true],
  [400, "", "MALFORMED_FUNCTION_CALL", true],
  [424, "", "Model produced invalid sequence as part of ToolUse", true],
  [422, "", "invalid tool generation", true],
  [400, "", "messages.1: tool_use ids must be unique", false],
  [400, "", "Invalid tool call arguments in messages[2]", false],
])("%i %s %s is worth another try: %s", (status, codes, message, retryable) => {
  expect(classifyFailure({ status, codes, message }).retryable).toBe(retryable);
});

test.each([
  [{ cost: 0 }, 0],
  [{ cost: 1, cost_details: { upstream_inference_cost: 20 } }, 1],
  [{ cost: 1, is_byok: true, cost_details: { upstream_inference_cost: 20 } }, 21],
  [{ cost: { total_cost: 2 } }, 2],
  [{ estimated_cost: 3 }, 3],
  [{ cost_in_usd_ticks: 5e9 }, 0.5],
  [{ cost: -1 }, undefined],
  [{ cost: null }, undefined],
])("the cost in %j is %s", (usage, cost) => {
  expect(readCost(usage)).toBe(cost);
});

test.each([
  [400, "Your credit balance is too low to access the Anthropic API."],
  [400, "You can't call 'model-1': insufficient credits"],
  [
    400,
    `RouterError - {"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low`,
  ],
  [400, "Error code: 400 - {'error': {'message': 'Insufficient Balance'}}"],
  [400, JSON.stringify({ raw: JSON.stringify({ error: { code: "insufficient_quota" } }) })],
  [429, "Account suspended: 'insufficient balance'"],
  [500, "insufficient balance (1008)"],
])("%i %s is an empty account", (status, message) => {
  expect(classifyFailure({ status, message })).toEqual({ kind: "no_quota", retryable: false });
});

test.each([
  [400, 'tool call validation failed: {"message": "insufficient balance"}', true],
  [500, `error parsing tool call: raw='{"note":"insufficient balance'`, true],
  [500, `Failed to parse arguments; last read: '"insufficient credits`, true],
  [422, JSON.stringify([{ type: "string_type", input: { content: '{"error":"insufficient balance"}' } }]), false],
  [400, "Input should be a list [input_value='the user's insufficient balance', input_type=str]", false],
  [400, "Unknown tool `insufficient_balance`", false],
  [400, JSON.stringify({ error: { message: 'Invalid value: "billing_error"' } }), false],
])("%i %s only quotes the words for an empty account", (status, message, retryable) => {
  expect(classifyFailure({ status, message })).toEqual({ kind: "other", retryable });
});
