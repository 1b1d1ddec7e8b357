import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Api, httpUpstream, repair } from "../src/index.ts";
import { type Script, startScriptedModel } from "../src/testing.ts";
import { plainAccount } from "../src/request-repairs/account.ts";
import { dropField } from "../src/request-repairs/fields.ts";
import { mendIds } from "../src/request-repairs/ids.ts";
import { digestOfNode, dropThinking, omit } from "../src/request-repairs/omissions.ts";
import { alternateRoles, foldSystem } from "../src/request-repairs/roles.ts";
import { plainSchemas } from "../src/request-repairs/schemas.ts";
import { mendText } from "../src/request-repairs/text.ts";
import { viewOf } from "../src/request-repairs/view.ts";

const user = (content: unknown) => ({ role: "user", content });
const said = (content: unknown, extra = {}) => ({ role: "assistant", content, ...extra });
const calls = (id: string, name = "t", json = "{}") =>
  said(null, { tool_calls: [{ id, type: "function", function: { name, arguments: json } }] });
const result = (id: string, content = "ok") => ({ role: "tool", tool_call_id: id, content });
const picture = (data: string) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } });
const chat = (...messages: object[]) => ({ model: "m", messages });

describe("the rules", () => {
  test("text: broken text, names and arguments are mended, and empty turns go", () => {
    const given = chat(user("a\ud800"), said(""), calls("c", "read file!", '{"a":"\\udc00"}'), calls("d", "", '{"cut'));
    expect(mendText("openai-chat", given)).toEqual(
      chat(user("a\ufffd"), calls("c", "read_file_", '{"a":"\ufffd"}'), calls("d", "unnamed")),
    );
  });

  test.each([
    ["openai-chat", "messages", (id) => [calls(id), result(id)]],
    [
      "openai-responses",
      "input",
      (call_id) => [
        { type: "function_call", call_id, name: "t" },
        { type: "function_call_output", call_id },
      ],
    ],
    [
      "anthropic-messages",
      "messages",
      (id) => [said([{ type: "tool_use", id, name: "t" }]), user([{ type: "tool_result", tool_use_id: id }])],
    ],
  ] as const)("ids: in %s each call has its own, which its result has too", (api, field, pair) => {
    const body = mendIds(api, { [field]: ["a", "a", "x".repeat(99), "a"].flatMap(pair) });
    const ids = JSON.stringify(body).match(/(?<=id":")\w+/g)!;
    expect([ids[0], new Set(ids).size, Math.max(...ids.map(({ length }) => length))]).toEqual(["a", 4, 9]);
    expect(ids.filter((_, at) => at % 2 === 1)).toEqual(ids.filter((_, at) => at % 2 === 0));
  });

  test("roles: the turns alternate, and the system prompt can be folded in", () => {
    const given = chat(
      { role: "developer", content: "Be brief" },
      user("a"),
      user([picture("AA")]),
      calls("c"),
      result("c"),
      user("b"),
    );
    const merged = user([{ type: "text", text: "a" }, picture("AA")]);
    expect(alternateRoles("openai-chat", given)).toEqual(
      chat({ role: "system", content: "Be brief" }, merged, calls("c"), result("c"), said("Noted."), user("b")),
    );
    expect(foldSystem("anthropic-messages", { ...chat(user("a")), system: "Be brief" })).toEqual(
      chat(user("Be brief\n\na")),
    );
  });

  test("omissions: one image, thought or text goes, and its like stays", () => {
    const [bad, thought] = [picture("AA"), { type: "thinking", thinking: "hm", signature: "old" }];
    const digests = new Set([bad, thought, result("c", "secret")].map((node) => digestOfNode(node)!));
    const fresh = { ...thought, signature: "new" };
    const given = chat(
      user([{ ...bad, cache_control: {} }, picture("BB")]),
      said([thought, fresh]),
      result("c", "secret"),
    );
    expect(omit("openai-chat", given, digests)).toMatchObject(
      chat(
        user([{ text: expect.stringContaining("left out") }, picture("BB")]),
        said([fresh]),
        result("c", expect.stringContaining("left out")),
      ),
    );
    expect(dropThinking("openai-chat", chat(said("a", { reasoning_content: "hm" })))).toEqual(chat(said("a")));
  });

  test("schemas: only the common keywords stay, even of one that refers to itself", () => {
    const node = { type: "object", properties: { next: { $ref: "#/$defs/node" } } };
    const properties = {
      a: { type: ["integer", "null"], exclusiveMinimum: 0 },
      b: { const: "x" },
      c: { type: "array" },
      d: { $ref: "#/$defs/node" },
    };
    const plain = plainSchemas({
      tools: [{ input_schema: { type: "object", properties, required: ["a", "z"], $defs: { node } } }],
    });
    expect(plain).toMatchObject({
      tools: [
        {
          input_schema: {
            required: ["a"],
            properties: {
              a: { type: "integer" },
              b: { enum: ["x"] },
              c: { items: {} },
              d: { properties: { next: {} } },
            },
          },
        },
      ],
    });
    expect(JSON.stringify(plain)).not.toMatch(/\$|exclusive|null/);
  });

  test("fields: the limit on output is renamed, and one that the reply depends on stays", () => {
    const given = { max_completion_tokens: 9, store: false, tool_choice: "required" };
    expect(Object.keys(given).reduce(dropField, given)).toEqual({ max_tokens: 9, tool_choice: "required" });
  });

  test("account: the history is one message, which names each call and has each result", () => {
    const { messages } = plainAccount(
      "openai-chat",
      chat({ role: "system", content: "s" }, user("task"), calls("c", "read", '{"p":1}'), result("c", "text")),
    );
    expect(messages).toEqual([
      { role: "system", content: "s" },
      user(expect.stringMatching(/task.*read with {"p":1}.*text$/s)),
    ]);
  });

  test("account: it keeps images, and the mark for Anthropic's cache", () => {
    const image = { type: "image", source: {} };
    const mark = { cache_control: { type: "ephemeral" } };
    const body = chat(user("a"), said("b"), user([image, { type: "text", text: "c", ...mark }]));
    const [{ content }] = plainAccount("anthropic-messages", body).messages as [{ content: object[] }];
    expect(content.slice(-2)).toEqual([image, { type: "text", text: "c", ...mark }]);
  });

  test("a view changes nothing in place, leaves a valid request as it is, and only grows with its history", async () => {
    const turn = fc.oneof(
      fc.constantFrom("a", "\ud800").map((text) => [user(text), said("b", { reasoning_content: "c" })]),
      fc.constantFrom("bash:0", "abcdefghi", "x".repeat(50)).map((id) => [calls(id), result(id), said("done")]),
      fc.constantFrom("bash:0").map((id) => [calls(id), result(id), user("steer"), said("done")]),
    );
    const repairs = fc.subarray(["roles", "short_ids", "no_thinking", "no_system"]);
    await fc.assert(
      fc.property(fc.array(turn), turn, repairs, (turns, next, learnt) => {
        const before = [user("task"), said("ok"), ...turns.flat()];
        const text = JSON.stringify(before);
        const [shorter, longer] = [before, [...before, user("more"), ...next]].map(
          (messages) => viewOf("openai-chat", chat(...messages), learnt).messages as object[],
        );
        expect(longer!.slice(0, shorter!.length)).toEqual(shorter);
        expect(JSON.stringify(before)).toBe(text);
      }),
    );
    const valid = chat(user("a"), calls("c"), result("c"));
    expect(viewOf("openai-chat", valid, [])).toBe(valid);
  });
});

describe("the ladder", () => {
  const history = chat(
    user("task"),
    { ...calls("call_number_1"), reasoning_content: "hm" },
    result("call_number_1"),
    user([picture("AA")]),
  );
  const refuse = (message: string, status = 400) => ({ error: { status, message } });
  async function climb(script: Script, body: object = history, api: Api = "openai-chat") {
    await using model = await startScriptedModel({ script, api });
    const reports: { message: string; repairs: string[] }[] = [];
    const upstream = repair(httpUpstream({ api, baseUrl: model.baseUrl }), {
      onRepair: (report) => reports.push(report),
    });
    const { status } = await upstream.call({ body: body as never });
    const first = model.requests.length;
    if (status === 200) await upstream.call({ body: body as never });
    return { status, reports, first, second: model.requests.length - first };
  }

  test("cures two faults of form at once, and remembers that", async () => {
    const script = ({ rawBody }) =>
      rawBody.includes("reasoning_content")
        ? refuse("extra_forbidden", 422)
        : rawBody.includes("call_number")
          ? refuse("No")
          : "ok";
    const { status, reports, second } = await climb(script);
    expect([status, second, reports.map(({ repairs }) => repairs)]).toEqual([
      200,
      1,
      [["roles", "short_ids", "no_thinking"]],
    ]);
  });

  test("drops a field that the refusal names", async () => {
    const script = ({ body }) => ("store" in body ? refuse("Unknown parameter: 'store'") : "ok");
    expect(await climb(script, { ...history, store: false })).toMatchObject({
      first: 2,
      reports: [{ repairs: ["without:store"] }],
    });
  });

  test("ends at plain text, and says so", async () => {
    const { reports } = await climb(({ history }) => (history.length > 1 ? refuse("No") : "ok"));
    expect(reports).toMatchObject([{ message: expect.stringContaining("as plain text") }]);
  });

  test("learns nothing from a refusal that does not come again", async () => {
    let count = 0;
    expect(await climb(() => (count++ ? "ok" : refuse("Provider returned error")))).toMatchObject({
      status: 200,
      reports: [],
    });
  });

  test("lowers the limit on output to the one that the refusal names", async () => {
    const script = ({ body }) => (body.max_tokens > 4096 ? refuse("The range of max_tokens is [1, 4096]") : "ok");
    const { reports, first } = await climb(script, { ...history, max_tokens: 8192 });
    expect([first, reports[0]!.repairs]).toEqual([2, ["output:4096"]]);
  });

  test.each([
    refuse("image input is not supported, you may need to provide the mmproj", 500),
    refuse("No endpoints found that support image input", 404),
    refuse("Request Entity Too Large", 413),
  ])("leaves out an image at once after %j", async (step) => {
    const { first, second, reports } = await climb(({ rawBody }) => (rawBody.includes("image_url") ? step : "ok"));
    expect([first, second, reports[0]!.message]).toEqual([2, 1, expect.stringContaining("without one image")]);
  });

  test.each(["Input image too large", "Invalid model input: image could not be decoded"])(
    "leaves out only the image after %s",
    async (message) => {
      const { second, reports } = await climb(({ rawBody }) =>
        rawBody.includes("image_url") ? refuse(message) : "ok",
      );
      expect([second, reports[0]!.repairs]).toEqual([1, [expect.stringMatching(/^omit:/)]]);
    },
  );

  test("goes on to the other forms once a refusal of images is cured", async () => {
    const { status, second, reports } = await climb(({ rawBody }) => {
      if (rawBody.includes("image_url")) return refuse("image input is not supported", 500);
      return rawBody.includes("Noted.") ? "ok" : refuse("Jinja Exception: roles must alternate", 500);
    });
    expect([status, second, reports[0]?.repairs]).toEqual([
      200,
      1,
      [expect.stringMatching(/^omit:/), "roles", "short_ids", "no_thinking"],
    ]);
  });

  test("leaves out an old image together with the reasoning that is bound to it, and keeps the history", async () => {
    const thought = { type: "thinking", thinking: "hm", signature: "bound" };
    const body = chat(user([{ type: "image", source: {} }]), said([thought, { type: "text", text: "a" }]), user("b"));
    const script = ({ rawBody }) => (/"image"|bound/.test(rawBody) ? refuse("No") : "ok");
    const { reports } = await climb(script, body, "anthropic-messages");
    expect(reports[0]!.message).toContain("again without one image, and without earlier reasoning.");
  });

  test("sends eleven requests at most, however many images are new", async () => {
    const body = chat(
      { role: "system", content: "Be brief" },
      user([picture("AA")]),
      said("seen"),
      user("more"),
      calls("call_number_1"),
      result("call_number_1"),
      user(["BB", "CC", "DD"].map(picture)),
    );
    expect(await climb(() => refuse("No"), body)).toMatchObject({ status: 400, first: 11 });
  });

  test("keeps a field that a refusal only mentions", async () => {
    const script = ({ rawBody }) => (rawBody.includes("call_number") ? refuse("Ids must include no underscore") : "ok");
    const { reports } = await climb(script, { ...history, include: ["x"] });
    expect(reports[0]!.repairs).toEqual(["roles", "short_ids", "no_thinking"]);
  });

  test("gets an answer from a provider with any mix of demands, and then at the first try", async () => {
    const demands: Record<string, (text: string, body: { messages: { role: string }[] }) => string | false> = {
      store: (text) => text.includes('"store"') && "Unknown parameter: 'store'",
      limit: (text) => text.includes("8192") && "max_tokens is at most 4096",
      ids: (text) => text.includes("call_number") && "No",
      reasoning: (text) => text.includes("reasoning_content") && "No",
      order: (_, { messages }) =>
        messages.some(({ role }, at) => role === "user" && ["user", "tool"].includes(messages[at - 1]?.role ?? "")) &&
        "No",
      system: (text) => text.includes('"system"') && "No",
      schema: (text) => text.includes("anyOf") && "No",
      image: (text) => text.includes("image_url") && "No",
      task: (text) => text.includes("the task") && "No",
      old: (text) => text.includes("old words") && "No",
      result: (text) => text.includes("new result") && "No",
    };
    const body = {
      ...chat(
        { role: "system", content: "Be brief" },
        user("the task"),
        said("old words", { reasoning_content: "hm" }),
        user("more"),
        calls("call_number_1"),
        result("call_number_1", "new result"),
        user([{ type: "text", text: "latest" }, picture("AA")]),
      ),
      tools: [{ type: "function", function: { name: "t", parameters: { anyOf: [{ type: "object" }] } } }],
      store: false,
      max_tokens: 8192,
    };
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(Object.keys(demands)), async (names) => {
        const sent: string[] = [];
        const upstream = repair({
          api: "openai-chat",
          async call({ body }) {
            sent.push(JSON.stringify(body));
            const message = names.map((name) => demands[name]!(sent.at(-1)!, body as never)).find(Boolean);
            const answer = message ? { error: { message } } : { choices: [{ message: { content: "ok" } }] };
            return { status: message ? 400 : 200, headers: {}, body: [JSON.stringify(answer)] };
          },
        });
        expect((await upstream.call({ body })).status).toBe(200);
        sent.length = 0;
        await upstream.call({ body });
        expect(sent).toEqual([expect.stringContaining("latest")]);
      }),
      { numRuns: 300 },
    );
  });

  const filter = ({ rawBody }) => (rawBody.includes("BAD") ? refuse("Content Exists Risk") : "ok");
  const textsAfter = (repairs: string[], ...messages: object[]) =>
    JSON.stringify(viewOf("openai-chat", chat(...messages), repairs).messages).match(/BAD|fine|task|left out/g);

  test("leaves out the results of a turn that is refused, and no later one with the same text", async () => {
    const both = said(null, { tool_calls: [...calls("a").tool_calls, ...calls("b").tool_calls] });
    const messages = [user("task"), both, result("a", "fine"), result("b", "BAD")];
    const { repairs } = (await climb(filter, chat(...messages))).reports[0]!;
    expect(repairs).toHaveLength(2);
    expect(textsAfter(repairs, ...messages, calls("c"), result("c", "BAD"))).toEqual([
      "task",
      "left out",
      "left out",
      "BAD",
    ]);
  });

  test("leaves out a refused message, but never the latest", async () => {
    const { repairs } = (await climb(filter, chat(user("BAD"), user("fine")))).reports[0]!;
    expect(textsAfter(repairs, user("BAD"), user("fine"), said("ok"), user("BAD"))).toEqual([
      "left out",
      "fine",
      "BAD",
    ]);
    expect((await climb(filter, chat(user("BAD"), user("BAD")))).status).toBe(400);
  });

  test("gets past a text far back, keeps the task, and lapses when the history is another", async () => {
    const messages = [user("task"), said("BAD"), user("fine")];
    const { repairs } = (await climb(filter, chat(...messages))).reports[0]!;
    expect(textsAfter(repairs, ...messages, said("fine"), user("go"))).toEqual(["task", "left out", "fine", "fine"]);
    expect(textsAfter(repairs, user("A summary"), said("fine"), user("fine"))).toEqual(["fine", "fine"]);
  });

  test("is climbed once for a request that is retried", async () => {
    await using model = await startScriptedModel({ script: () => refuse("Jinja Exception", 500) });
    const upstream = repair(httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }));
    await upstream.call({ body: history });
    const climbed = model.requests.length;
    await upstream.call({ body: { ...history } });
    expect([climbed > 5, model.requests.length - climbed]).toEqual([true, 1]);
  });

  test("is climbed at the next request, after a refusal inside a stream", async () => {
    const error = JSON.stringify({ error: { code: 400, message: "Invalid image" } });
    const reply = JSON.stringify({ choices: [{ message: { content: "seen" }, finish_reason: "stop" }] });
    const upstream = repair({
      api: "openai-chat",
      async call({ body }) {
        const text = JSON.stringify(body).includes("image_url") ? error : reply;
        const type = body.stream ? "text/event-stream" : "application/json";
        return { status: 200, headers: { "content-type": type }, body: [body.stream ? `data: ${text}\n\n` : text] };
      },
    });
    const read = async () => {
      const { body } = await upstream.call({ body: { ...history, stream: true } });
      return (await Array.fromAsync(body)).join("");
    };
    expect(await read().catch(String)).toContain("Invalid image");
    expect(await read()).toMatch(/^data: .*seen.*\[DONE]/s);
  });

  test("is bounded, however the refusals differ, and then gives the first", async () => {
    let count = 0;
    const { status, first, reports } = await climb(() =>
      refuse(`Cause ${"x".repeat(++count)}`, count === 1 ? 422 : 400),
    );
    expect([status, first <= 10, reports]).toEqual([422, true, []]);
  });

  test.each([
    refuse("Incorrect key", 401),
    refuse("API key not valid. Please pass a valid API key."),
    refuse("Invalid model: mistral-tiny-2"),
    refuse("The model `gpt-4.7` does not exist"),
    refuse("Model Not Exist"),
    refuse("The model `llama3` has been decommissioned"),
    refuse("`inputs` tokens + `max_new_tokens` must be <= 8193"),
    refuse("Your credit balance is too low"),
    refuse("This model's maximum context length is 8192 tokens"),
    refuse("Overloaded", 500),
  ])("is not climbed for %j", async (step) => {
    expect((await climb(() => step)).first).toBe(1);
  });
});
