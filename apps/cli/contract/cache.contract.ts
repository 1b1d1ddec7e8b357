import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SessionUsage } from "@fairlead/live-session/host";
import { expect, onTestFinished, test } from "vitest";
import { APIS, eventually, FOR_SHORT_TURNS, newProject, ofType, startLlama } from "./llama-server.ts";

const TURNS = 20;
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

test.each(APIS)("%s: a session reads nine tenths of its input from the cache, across a kill too", async (api) => {
  const server = await startLlama("--ctx-size", "4096", ...FOR_SHORT_TURNS);
  onTestFinished(() => server.close());
  const project = newProject(server, api);
  const turns: SessionUsage[] = [];
  const count = async ({ done }: ReturnType<typeof project.run>) => {
    turns.push(...ofType((await done).events, "model_reply").map(({ usage }) => usage as SessionUsage));
  };
  const goOnUntil = async (total: number) => {
    for (let at = turns.length; at < total; at = turns.length) {
      await count(project.resume(`Run: echo ${at} >> log.txt`));
      expect(turns.length).toBeGreaterThan(at);
    }
  };

  await count(project.run("Run: echo one >> log.txt"));
  await goOnUntil(TURNS / 2);
  writeFileSync(join(project.cwd, "wait.sh"), "touch begun; sleep 600");
  const doomed = project.resume("Run: sh wait.sh");
  await eventually(() => existsSync(join(project.cwd, "begun")));
  doomed.child.kill("SIGKILL");
  await count(doomed);
  const afterKill = turns.length;
  await count(project.resume());
  await goOnUntil(TURNS);

  const prompts = turns.map((turn) => turn.inputTokens + turn.cacheReadTokens + turn.cacheWriteTokens);
  const shares = turns.map(({ cacheReadTokens }, at) => cacheReadTokens / prompts[at]!);
  const later = shares.slice(2);
  const mean = later.reduce((sum, share) => sum + share) / later.length;
  console.log(
    `${api}: from the third of ${turns.length} turns, mean ${percent(mean)} and least ${percent(Math.min(...later))};` +
      ` ${percent(shares[afterKill - 1]!)} before the kill and ${percent(shares[afterKill]!)} after`,
  );
  expect(Math.min(...later)).toBeGreaterThanOrEqual(0.9);
  // Nothing that was sent before is worked out again, at the kill or at any other turn.
  expect(turns.filter(({ cacheReadTokens }, at) => cacheReadTokens < (prompts[at - 1] ?? 0) - 1)).toEqual([]);
});
