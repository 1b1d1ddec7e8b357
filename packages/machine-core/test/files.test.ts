import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { defineMachine, loadCases, loadMachine } from "../src/index.ts";
import { basics, file, machineWith } from "./support.ts";

const YAML = "name: helper\nintent: Helps\ninstructions: |-\n  Be brief.\nmodel: openai/mock\n";
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

describe("machines", () => {
  test.each([
    ["as written", YAML],
    ["saved on Windows", `\uFEFF${YAML.replaceAll("\n", "\r\n")}`],
    ["in UTF-16", utf16(YAML)],
    ["with comments and an empty key", `# note\n${YAML}tools:\n`],
    ["as JSON in another order", JSON.stringify(Object.fromEntries(Object.entries(basics).reverse()))],
  ])("a file %s has the version of its content", async (_, content) => {
    expect(await loadMachine(file("m.yaml", content))).toMatchObject({ ...basics, version: machineWith().version });
  });

  test("every documented field can be written in YAML", async () => {
    const rest = {
      judgeModel: "anthropic/judge",
      network: true,
      tools: ["bash", "read", "write", "edit"],
      modelOptions: {
        contextWindow: 8000,
        maxOutputTokens: 100,
        thinking: "off",
        images: true,
        price: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
      },
      rubric: [
        { name: "1", contains: "1.10", weight: 2, ignoreCase: true, not: true, timeoutMs: 5 },
        { name: "b", regex: "42" },
        { name: "c", command: "true" },
        { name: "d", judge: "Good?" },
      ],
    };
    const unquoted = Object.entries(rest).map(
      ([key, value]) => `${key}: ${JSON.stringify(value, null, 1).replace(/["\n]/g, "")}\n`,
    );
    expect(await loadMachine(file("m.yaml", YAML + unquoted.join("")))).toMatchObject(rest);
  });

  test("every change of content is a new version", () => {
    const tool = (execute: () => number) => ({ name: "t", description: "", inputSchema: { type: "object" }, execute });
    const versions = [
      {},
      { instructions: "Be long." },
      { model: "openai/other" },
      { tools: ["bash" as const] },
      { tools: [tool(() => 1)] },
      { tools: [tool(() => 2)] },
      { rubric: [{ name: "a", regex: /a/ }] },
      { rubric: [{ name: "a", regex: /b/ }] },
    ].map((extra) => machineWith(extra).version);
    expect(new Set(versions).size).toBe(versions.length);
    expect(defineMachine({ ...machineWith(), instructions: "Be long." }).version).toBe(versions[1]);
  });

  test.each([
    [YAML.replace(/intent.*\n/, ""), "intent: is missing"],
    [`${YAML}rubrik: []`, '"rubrik"'],
    [`${YAML}version: 2`, '"version"'],
    [YAML.replace("openai/mock", "gpt"), "model: must be API/ID"],
    [`${YAML}tools: [bash, grep]`, "tools[1]: must be bash, read, write, edit"],
    [`${YAML}tools: [bash, bash]`, 'tools[1]: "bash" is used twice'],
    [`${YAML}tools: [~]`, "tools[0]"],
    [`${YAML}rubric: [{name: a}]`, "rubric[0]: needs exactly one of"],
    [`${YAML}rubric: [{name: a, regex: "("}]`, "rubric[0].regex: Invalid regular expression"],
    [`${YAML}rubric: [{name: a, contains: x, weight: 0}]`, "rubric[0].weight"],
    [`${YAML}rubric:\n- name: a\n  command: !grep x`, "line 8"],
    [`${YAML}name: again`, "line 6"],
    ["", "must hold name, intent, instructions and model"],
    [Buffer.from("name: caf\xe9", "latin1"), "not UTF-8"],
  ])("a bad file names the field: %#", async (content, message) => {
    await expect(loadMachine(file("m.yaml", content))).rejects.toThrow(message);
  });

  test("a number in a text field keeps its spelling", async () => {
    const { rubric } = await loadMachine(file("m.yaml", `${YAML}rubric: [{name: 007, contains: 1.10, weight: 2}]`));
    expect(rubric).toEqual([{ name: "007", contains: "1.10", weight: 2 }]);
  });

  test.each([
    ["mjs", "export default { n: N };"],
    ["cjs", "module.exports = { n: N };"],
    ["json", '{ "n": N }'],
  ])("the version covers a .%s file, imported through another", async (extension, source) => {
    const version = async (n: string) => {
      const path = file("m.ts", `import "./lib/a.mjs"; export default ${JSON.stringify(basics)};`);
      const attributes = extension === "json" ? ' with { type: "json" }' : "";
      file("lib/a.mjs", `import b from "./b.${extension}"${attributes}; // not from "./gone.js"`, dirname(path));
      file(`lib/b.${extension}`, source.replace("N", n), dirname(path));
      return (await loadMachine(path)).version;
    };
    const first = await version("1");
    expect(await version("1")).toBe(first);
    expect(await version("2")).not.toBe(first);
  });

  test("a module loads with nothing installed, and its version covers the files that it imports", async () => {
    const source = `import { defineMachine } from "@fairlead/machine-core";
      import { defineTool } from "@fairlead/tool-stream";
      import { z } from "zod";
      import { answer } from "./answer.ts";
      const tool = defineTool({ name: "t", description: "", input: z.object({}), execute: (): number => answer });
      export default defineMachine({ ...${JSON.stringify(basics)}, tools: [tool] });`;
    const load = (answer: number) => {
      const path = file("m.ts", source);
      file("answer.ts", `export const answer: number = ${answer};`, dirname(path));
      return loadMachine(path);
    };
    const [first, same, changed] = [await load(1), await load(1), await load(2)];
    expect(first.tools).toMatchObject([{ name: "t" }]);
    expect(same.version).toBe(first.version);
    expect(changed.version).not.toBe(first.version);
  });

  test.each([
    ["export const x = 1", "default export"],
    ["throw new Error('boom')", "m.ts: boom"],
    ["export default {", "m.ts"],
  ])("the module `%s` is refused", async (source, message) => {
    await expect(loadMachine(file("m.ts", source))).rejects.toThrow(message);
  });
});

describe("cases", () => {
  test("a case's files keep their spelling, and may be empty", async () => {
    const [loaded] = await loadCases(file("c.yaml", "- input: x\n  files:\n    VERSION: 1.10\n    __init__.py:\n"));
    expect(loaded?.files).toEqual({ VERSION: "1.10", "__init__.py": "" });
  });

  test.each([
    ["c.yaml", '- input: "a, b"\n  expected: 1.10\n- input: é\n'],
    ["c.json", '[{"input":"a, b","expected":1.10},{"input":"é","expected":null}]'],
    ["c.jsonl", '{"input":"a, b","expected":1.10}\r\n\r\n{"input":"é","expected":null}'],
    ["c.csv", 'input,expected\n"a, b",1.10\né,\n'],
    ["c.csv", "sep=;\r\nMy cases;\r\n\r\n Input ;Expected;\r\na, b;1.10;\r\n;;\r\né\r\n"],
    ["c.csv", ',input,expected,remarks\n0,"a, b",1.10,check\n1,é,,\n'],
    ["c.tsv", utf16("input\texpected\na, b\t1.10\né\t\n")],
  ])("%s %#", async (name, content) => {
    expect(await loadCases(file(name, content))).toEqual([
      { name: "1", input: "a, b", expected: "1.10" },
      { name: "2", input: "é" },
    ]);
  });

  test.each([
    ["c.jsonl", '{"input":"a"}\n\n{"input":', "line 3"],
    ["c.jsonl", '{"input":"a","expect":"b"}', '"expect"'],
    ["c.yaml", "- input: a\n- name: b", "case 2: input: is missing"],
    ["c.yaml", "- {name: a, input: x}\n- {name: a, input: y}", '"a" is used twice'],
    ["c.yaml", "- {input: x, files: {../out: text}}", "inside the workspace"],
    ["c.yaml", "[]", "no cases"],
    ["c.csv", "prompt\nhello", 'a column named "input"'],
    ["c.csv", "input,expected\na,b,c", "line 2"],
    ["c.csv", "input,expect\na,b", '"expect"'],
    ["c.csv", "input,input\na,b", "Two columns"],
  ])("%s is refused: %#", async (name, content, message) => {
    await expect(loadCases(file(name, content))).rejects.toThrow(message);
  });
});
