// The commands of docs/agents.md, with the real, pinned programs. Only the model's address is added to them.
import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { newAgentUser } from "./support/agent-user.ts";
import { AGENTS } from "./support/agents.ts";
import { openTerminal } from "./support/tmux.ts";

const guide = readFileSync(new URL("../../../docs/agents.md", import.meta.url), "utf8");
const commands = [...guide.matchAll(/^fairlead ([^#\n]+)/gm)].map(([, line = ""]) =>
  [...line.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word),
);
const until = <T>(probe: () => T | Promise<T>) => vi.waitUntil(probe, { timeout: 100_000, interval: 200 });

test("the guide's headless commands do what it says", async () => {
  const { claude } = AGENTS;
  const replies = ["fixed", "tidied"].flatMap((word) => [{ toolCalls: [claude.shell(`echo ${word} >> ran`)] }, word]);
  const user = await newAgentUser(claude, [...replies, "reviewed"]);
  const printed: string[] = [];
  for (const [name = "", ...args] of commands.filter(([first]) => first !== "chat")) {
    const { status, stdout, stderr } = await user.do(
      name,
      ...(name === "run" ? ["--base-url", user.model.baseUrl] : []),
      ...args,
    );
    expect(status, stderr).toBe(0);
    printed.push(stdout);
  }
  expect(printed).toEqual([
    "fixed\n",
    "tidied\n",
    expect.stringContaining("+tidied"),
    expect.any(String),
    "reviewed\n",
  ]);
  expect(user.ran()).toEqual(["fixed"]);
  expect(user.model.requests.at(-1)?.rawBody).toContain('"effort":"high"');
});

test.each(commands.filter(([name]) => name === "chat").map((args) => [args.join(" "), args] as const))(
  "the guide's `%s` shows the program's UI",
  async (_line, args) => {
    const signsIn = args.includes("--agent-login");
    const user = await newAgentUser(args.includes("codex") ? AGENTS.codex : AGENTS.claude);
    const { url, baseUrl } = user.model;
    if (signsIn) Object.assign(user.env, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "" });
    const toMock = signsIn
      ? ["--pass-env", "ANTHROPIC_BASE_URL", "--allow-host", new URL(url).host]
      : ["--base-url", baseUrl];
    await openTerminal(user, [...args, ...toMock], { ready: signsIn ? /run \/login/ : /OpenAI Codex/, until });
  },
);
