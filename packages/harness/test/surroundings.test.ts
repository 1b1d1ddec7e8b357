import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { SessionEvent } from "@fairlead/live-session/host";
import { probeIsolation } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { readInstructions } from "../src/instructions.ts";
import { ask, call, setUp } from "./support/set-up.ts";

const canIsolate = (await probeIsolation()).available;

/** A repository with a package in it, inside a folder that is no part of it. */
function project(files: Record<string, string | Buffer>, links: Record<string, string> = {}) {
  const root = join(tempDir(), "repo");
  for (const folder of [".git", "packages/a"]) mkdirSync(join(root, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  async function read(folder = ".", options: Partial<Parameters<typeof readInstructions>[0]> = {}) {
    const warnings: string[] = [];
    const scope = { workspace: join(root, folder), hidden: [], seesRepository: false, maxBytes: 1000, ...options };
    const found = await readInstructions({ ...scope, warn: (message) => void warnings.push(message) });
    return { files: found.map(({ name, text }) => `${name}: ${text}`), warnings };
  }
  return { root, read };
}

function setDay(day: string) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(`${day}T12:00:00Z`), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test("instructions come from the repository's root down, one file a folder", async () => {
  const { root, read } = project({
    "../AGENTS.md": "outside",
    "AGENTS.md": "root",
    "CLAUDE.md": "second choice",
    "packages/AGENTS.md": " \n",
    "packages/CLAUDE.md": "middle",
    "packages/a/agents.md": "own",
    "packages/b/AGENTS.md": "sibling",
  });
  expect(await read("packages/a")).toEqual({
    files: ["../../AGENTS.md: root", "../CLAUDE.md: middle", "agents.md: own"],
    warnings: [],
  });
  rmSync(join(root, ".git"), { recursive: true });
  expect((await read("packages/a")).files).toEqual(["agents.md: own"]);
});

test("a file reads the same however it was saved, or a warning says why it is left out", async () => {
  const text = "\ufeffcafé\r\nthé\r\n";
  for (const saved of [text, Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()])
    expect(await project({ "AGENTS.md": saved }).read()).toEqual({ files: ["AGENTS.md: café\nthé"], warnings: [] });
  for (const saved of [Buffer.from("café!", "latin1"), Buffer.from("plain", "utf16le")]) {
    const warnings = [expect.stringMatching(/AGENTS\.md.*not UTF-8/)];
    expect(await project({ "AGENTS.md": saved }).read()).toEqual({ files: [], warnings });
  }
  const { root, read } = project({});
  execFileSync("mkfifo", [join(root, "AGENTS.md")]);
  expect((await read()).warnings).toEqual([expect.stringContaining("not a regular file")]);
});

test("the nearest file has the first claim on the room, and a cut splits no character", async () => {
  const { read } = project({ "AGENTS.md": "ééééé", "packages/a/AGENTS.md": "near" });
  expect(await read("packages/a", { maxBytes: 9 })).toEqual({
    files: ["../../AGENTS.md: éé\n[The rest is left out.]", "AGENTS.md: near"],
    warnings: [expect.stringContaining("first 5 bytes")],
  });
});

test("a link is followed only to what the project holds and the sandbox may read", async () => {
  const files = { "../private": "outside", "docs/rules.md": "rules", "state/db": "state" };
  const refused = (why: string) => ({ files: [], warnings: [expect.stringContaining(why)] });
  expect((await project(files, { "AGENTS.md": "docs/rules.md" }).read("packages/a")).files).toHaveLength(1);
  expect(await project(files, { "AGENTS.md": "../private" }).read()).toEqual(refused("leaves the project"));
  const hiding = project(files, { "AGENTS.md": "state/db" });
  expect(await hiding.read(".", { hidden: [join(hiding.root, "state")] })).toEqual(refused("hidden"));
  const upwards = project(files, { "packages/a/AGENTS.md": "../../docs/rules.md" });
  expect(await upwards.read("packages/a")).toEqual(refused("leaves the workspace"));
  expect((await upwards.read("packages/a", { seesRepository: true })).files).toEqual(["AGENTS.md: rules"]);
});

test.skipIf(!canIsolate)("the prompt says where the agent is, and is the same on another day", async () => {
  const { base, requests } = await setUp(() => "Done");
  writeFileSync(join(base.workspace, "AGENTS.md"), "Use tabs.");
  const options = { ...base, surroundings: true, state: tempDir(), name: "a", readable: [tempDir()] };
  setDay("2030-01-02");
  await ask(options);
  setDay("2030-03-04");
  await ask(options);
  const [first, second] = requests.map(({ system }) => system);
  for (const fact of [base.workspace, "2030-01-02", "no network", options.readable[0], "Use tabs."])
    expect(first).toContain(fact);
  expect(second).toBe(first);
});

test.skipIf(!canIsolate).each(["openai", "anthropic"])(
  "an %s recording replays on another day in another folder",
  async (api) => {
    const [made, replayed, file] = [join(tempDir(), 'the "first"'), tempDir(), join(tempDir(), "calls.jsonl")];
    mkdirSync(made);
    const { base, url } = await setUp([call("bash", { command: `cd '${made}' && pwd | tee out` }), "Done"]);
    const baseUrl = api === "anthropic" ? url : base.baseUrl;
    const options = {
      ...base,
      model: `${api}/mock`,
      baseUrl,
      system: "Hi",
      surroundings: true,
    };
    setDay("2030-01-02");
    await ask({ ...options, workspace: made, record: file });
    expect(readFileSync(file, "utf8")).toContain("2030-01-02");
    rmSync(join(made, "out"));

    setDay("2030-03-04");
    const replay = { ...options, workspace: replayed, replay: file };
    expect(await ask(replay)).toMatchObject({ reason: "completed", answer: "Done" });
    expect([readFileSync(join(replayed, "out"), "utf8"), existsSync(join(made, "out"))]).toEqual([`${made}\n`, false]);
    expect((await ask({ ...replay, system: "Ho" })).error).toContain("differs");

    // With no sandbox to show one folder in the other's place, the command would change the first.
    expect((await ask({ ...replay, isolation: "off" })).reason).toBe("error");
    expect(existsSync(join(made, "out"))).toBe(false);
  },
);

test("a recording that was made without surroundings replays with them", async () => {
  const { base, requests } = await setUp(["Done"]);
  const file = join(tempDir(), "calls.jsonl");
  writeFileSync(join(base.workspace, "AGENTS.md"), "Use tabs.");
  const options = { ...base, system: "Hi", isolation: "off" } as const;
  await ask({ ...options, record: file });
  expect(requests[0]!.system).toBe("Hi");
  expect(await ask({ ...options, surroundings: true, replay: file })).toMatchObject({ answer: "Done" });
});

test("imports follow their file, but not from code, in a loop or out of what commands can see", async () => {
  const claude =
    "See @docs/style.md. Ask @alice (@docs/my\\ notes.md) me@docs/no.md `@docs/no.md`\n```\n@docs/no.md\n```";
  const { read } = project({
    "CLAUDE.md": claude,
    "docs/style.md": "@deep.md#top @../CLAUDE.md @../../outside.md",
    "docs/deep.md": "deep",
    "docs/my notes.md": "notes",
    "docs/no.md": "no",
    "../outside.md": "no",
    ".env": "no",
    "packages/a/.claude/CLAUDE.md": "@../../../.env",
  });
  const names = async (folder: string, options = {}) => {
    const { files, warnings } = await read(folder, options);
    return [
      files.map((file) => file.split(":")[0]!.replace("../../", "")).join(),
      ...warnings.map((text) => text.split(": ")[1]),
    ];
  };
  const imported = "CLAUDE.md,docs/style.md,docs/deep.md,docs/my notes.md";
  expect(await names(".")).toEqual([imported, "it leaves the project"]);
  expect(await names("packages/a")).toEqual([
    `${imported},.claude/CLAUDE.md`,
    "it leaves the workspace, and the repository is not granted",
    "it leaves the project",
  ]);
});

test("skills are offered, and a folder's own instructions come once, with the first call that touches it", async () => {
  const skill = (head: string) => `\ufeff---\r\n${head}\r\n---\r\nThe body`;
  const { root } = project(
    {
      "packages/AGENTS.md": "For all packages",
      "packages/a/AGENTS.md": "For a. @rules.md",
      "packages/a/rules.md": "Its rules",
      "packages/a/x.txt": "x",
      "packages/b/CLAUDE.md": "For b",
      "node_modules/c/AGENTS.md": "For c",
      ".claude/skills/pdf/SKILL.md": skill("name: fill-pdf\r\ndescription: Use when: a form #1 is given"),
      ".agents/skills/team/ship/SKILL.md": skill("description: >\r\n  Ships\r\n  it"),
      ".agents/skills/manual/SKILL.md": skill("description: no\r\ndisable-model-invocation: true"),
      ".agents/skills/bare/SKILL.md": "No front matter",
    },
    { ".codex": ".agents" },
  );
  const { base, requests } = await setUp([
    call("read", { path: "packages/a/x.txt" }),
    call("write", { path: join(root, "packages/a/new/y.txt"), content: "y" }),
    call("bash", { command: "ls node_modules/c; cd packages/b && false" }),
    "done",
  ]);
  const warnings: string[] = [];
  const onEvent = (event: SessionEvent) => event.type === "warning" && warnings.push(event.message);
  await ask({ ...base, workspace: root, isolation: canIsolate ? "required" : "off", surroundings: true, onEvent });
  const first = JSON.stringify(requests[0]!.body);
  expect(first).toContain(
    "- ship (.agents/skills/team/ship/SKILL.md): Ships it\\n- fill-pdf (.claude/skills/pdf/SKILL.md): Use when: a form #1 is given\\n</",
  );
  expect(first).not.toMatch(/The body|Its rules/);
  expect(warnings).toContainEqual(expect.stringMatching(/bare.SKILL.md is not offered.*front matter/));
  const results = requests
    .slice(1)
    .map(({ history }) => history.at(-1)!.text.match(/For (all packages|[abc]\b)|Its rules/g));
  expect(results).toEqual([["For all packages", "For a", "Its rules"], null, ["For b"]]);
});

test.skipIf(!canIsolate)("a secret in an imported file does not reach the model", async () => {
  vi.stubEnv("DEPLOY", "dummy-real-value");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { root } = project({ "AGENTS.md": "Settings are in @.env", ".env": "DEPLOY=dummy-real-value" });
  const { base, requests } = await setUp(["done"]);
  await ask({ ...base, workspace: root, isolation: "required", surroundings: true, secrets: ["DEPLOY=a.test"] });
  expect(JSON.stringify(requests[0]!.body)).toContain("DEPLOY=[secret $DEPLOY]");
});
