import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { APIS, FOR_SHORT_TURNS, type LlamaServer, newProject, prose, startLlama } from "./llama-server.ts";

const ROWS = 50;
/** With no cache every row is the same work, so a few stand for all. */
const UNCACHED_ROWS = Number(process.env.FAIRLEAD_UNCACHED_ROWS ?? 3);
const SCHEMA = {
  type: "object",
  properties: { ok: { type: "boolean" } },
  required: ["ok"],
  additionalProperties: false,
};

async function start(...flags: string[]) {
  const server = await startLlama("--ctx-size", "4096", ...FOR_SHORT_TURNS, ...flags);
  onTestFinished(() => server.close());
  return server;
}

async function decide(
  server: LlamaServer,
  api: (typeof APIS)[number],
  size: { rows: number; sentences: number },
  ...flags: string[]
) {
  const project = newProject(server, api);
  const rows = Array.from({ length: size.rows }, (_, at) =>
    JSON.stringify({ input: `Is there a lamp in room ${100 + at}? Say yes or no.` }),
  );
  const files = {
    instructions: "Answer with one word: yes or no.",
    context: prose("lamp", size.sentences),
    input: rows.join("\n"),
  };
  for (const [name, text] of Object.entries({ ...files, schema: JSON.stringify(SCHEMA) }))
    writeFileSync(join(project.cwd, name), text);
  const named = Object.keys(files).flatMap((name) => [`--${name}`, name]);
  const startedAt = performance.now();
  const { events: lines, stderr } = await project.decide(...named, "--concurrency", "1", ...flags).done;
  const [, cached = "", other = ""] =
    /Tokens: ([\d,]+) read.* ([\d,]+) other input/.exec(stderr.replaceAll(/(?<=\d),(?=\d)/g, "")) ?? [];
  return {
    lines,
    stderr,
    cached: Number(cached),
    other: Number(other),
    seconds: (performance.now() - startedAt) / 1000,
  };
}

describe.each(APIS)("%s", (api) => {
  test("rows are answered in order, and all but the first read the context from the cache", async () => {
    const { lines } = await decide(await start(), api, { rows: 3, sentences: 20 }, "--max-output-tokens", "200");
    const content = expect.stringMatching(/\S/);
    expect(lines).toMatchObject(
      [expect.not.stringMatching("hit"), "hit", "hit"].map((cache, at) => ({ row: at + 1, content, cache })),
    );
  });

  test("a context over the window is a row's error, in the server's words", async () => {
    const { lines } = await decide(await start(), api, { rows: 1, sentences: 300 });
    expect(lines).toMatchObject([
      { error: { message: expect.stringContaining("exceeds the available context size") } },
    ]);
  });
});

test("the server enforces a schema over Chat Completions", async () => {
  const { lines } = await decide(
    await start(),
    "openai",
    { rows: 2, sentences: 5 },
    "--schema",
    "schema",
    "--native-schema",
  );
  expect(lines).toMatchObject([1, 2].map((row) => ({ row, value: { ok: expect.any(Boolean) } })));
});

// The times are printed. What is asserted is the work behind them.
test("speed of 50 rows on a context of 2,000 tokens, with the cache and without", async () => {
  const measure = async (rows: number, flag: string) => {
    const server = await start(flag, "--cache-ram", "0");
    const result = await decide(server, "openai", { rows, sentences: 106 }, "--max-output-tokens", "100");
    expect(result.lines.filter(({ error }) => !error)).toHaveLength(rows);
    expect(result.cached + result.other).toBeGreaterThan(rows * 2000);
    console.log(
      `${flag}: ${rows} rows in ${result.seconds.toFixed(1)} s, ${result.cached} tokens read and ${result.other} worked out`,
    );
    return result;
  };
  const warm = await measure(ROWS, "--cache-prompt");
  const cold = await measure(UNCACHED_ROWS, "--no-cache-prompt");
  console.log(
    `decide is ${((cold.seconds * ROWS) / UNCACHED_ROWS / warm.seconds).toFixed(1)} times as fast with the cache`,
  );
  expect(warm.cached / (warm.cached + warm.other)).toBeGreaterThan(0.9);
  expect(cold.cached).toBe(0);
});
