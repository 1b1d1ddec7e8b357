// Runs the Claude CLI or Codex in this folder, in a sandbox with no key and no network, under a budget.
// Its only way out is one port: a bridge on the host, which adds the key and counts the tokens.
import { guard, httpUpstream, startBridge } from "@fairlead/llm-sse-bridge";
import { createSandbox } from "@fairlead/sandbox";

const [name, task] = process.argv.slice(2);
const { MODEL: model, MAX_TOKENS = "1000000", ...env } = process.env;
if ((name !== "claude" && name !== "codex") || !task || !model)
  throw new Error('Usage: MODEL=ID node vendor-cli.ts claude|codex "TASK"');

const provider =
  name === "claude"
    ? httpUpstream({
        api: "anthropic-messages",
        baseUrl: env.ANTHROPIC_BASE_URL ?? "https://api.anthropic.com",
        apiKey: env.ANTHROPIC_API_KEY,
      })
    : httpUpstream({
        api: "openai-responses",
        baseUrl: env.OPENAI_BASE_URL ?? "https://api.openai.com/v1",
        apiKey: env.OPENAI_API_KEY,
      });
const upstream = guard(provider, { model, maxTotalTokens: Number(MAX_TOKENS) });
const bridge = await startBridge({ upstream });

const claude = {
  args: ["--print", "--model", model, "--dangerously-skip-permissions", "--", task],
  env: {
    ANTHROPIC_BASE_URL: bridge.baseUrl,
    ANTHROPIC_API_KEY: bridge.token,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    IS_SANDBOX: "1",
  },
};
const codexSettings = [
  "model_provider=bridge",
  `model_providers.bridge={name="bridge",base_url="${bridge.baseUrl}",env_key="BRIDGE_TOKEN",wire_api="responses"}`,
  // The bridge refuses a tool that the provider hosts, since it would be a network.
  "web_search=disabled",
  "features.plugins=false",
  "analytics.enabled=false",
  "check_for_update_on_startup=false",
].flatMap((setting) => ["--config", setting]);
const codex = {
  args: [
    "exec",
    "--model",
    model,
    "--skip-git-repo-check",
    "--sandbox",
    "danger-full-access",
    ...codexSettings,
    "--",
    task,
  ],
  env: { BRIDGE_TOKEN: bridge.token },
};

const sandbox = await createSandbox({
  workspace: ".",
  isolation: "required",
  allowHosts: [new URL(bridge.url).host],
  onEvent: ({ message }) => console.error(message),
});
try {
  const cli = { claude, codex }[name];
  const child = sandbox.spawn(name, cli.args, { env: cli.env, stdio: ["ignore", "inherit", "inherit"] });
  process.exitCode = (await child.exited).code ?? 1;
  console.error(`Spent ${upstream.spent.tokens} tokens in ${upstream.spent.requests} calls`);
} finally {
  await Promise.all([sandbox.close(), bridge.close()]);
}
