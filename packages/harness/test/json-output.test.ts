import { expect, test } from "vitest";
import { outputFromJsonSchema } from "../src/index.ts";
import { ask, call, setUp } from "./support/set-up.ts";

const tree = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  $id: "https://example.com/tree",
  type: "object",
  properties: { type: { $ref: "#/$defs/kind" }, children: { type: "array", items: { $ref: "#" } } },
  required: ["type"],
  if: { properties: { type: { const: "branch" } } },
  // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
  then: { required: ["children"] },
  $defs: { kind: { enum: ["leaf", "branch"] } },
};

test("the model is shown a schema with references, and each answer that does not fit goes back", async () => {
  const good = { type: "branch", children: [{ type: "leaf" }] };
  const answers = [undefined, { type: "branch" }, { type: "branch", children: [{ type: "twig" }] }, good];
  const { base, requests } = await setUp(answers.map((answer) => call("submit", { answer })));
  const result = await ask({ ...base, isolation: "off", output: outputFromJsonSchema(tree) });
  expect([result.reason, result.value]).toEqual(["completed", good]);
  expect(requests.slice(1).map(({ history }) => history.at(-1)!.text)).toEqual(
    [/answer: missing/, /children: missing/, /children\.0\.type/].map((text) => expect.stringMatching(text)),
  );
  const { parameters } = (requests[0]!.body.tools as { function: { parameters: unknown } }[]).at(-1)!.function;
  expect(parameters).toMatchObject({
    required: ["answer"],
    properties: { answer: { properties: { type: { $ref: "#/properties/answer/$defs/kind" } }, $defs: tree.$defs } },
  });
});

test("the host checks an answer itself, whatever the runner let through", () => {
  const output = outputFromJsonSchema(tree);
  const answers = [undefined, { type: "branch" }, { type: "leaf", children: [{}] }, { type: "leaf" }];
  expect(answers.map((answer) => output.safeParse(answer).success)).toEqual([false, false, false, true]);
});

test.each([
  [[], "must be a JSON Schema"],
  [{ name: "string" }, "any answer would fit"],
  [{ properties: { a: { type: "int" } } }, '"int"'],
  [{ properties: { a: { required: true } } }, "not a list"],
  [{ properties: { a: { pattern: "(" } } }, "not a regular expression"],
  [{ $ref: "#/$defs/absent" }, "#/$defs/absent"],
  [{ $ref: "other.json" }, "other.json"],
])("%j is refused", (schema, message) => {
  expect(() => outputFromJsonSchema(schema)).toThrow(message);
});
