import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser } from "./support/user.ts";

const LIST_LOADS = `import { registerHooks } from "node:module";
const loaded = [];
registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) });
process.on("exit", () => console.error([...loaded, ...process.moduleLoadList].join("\\n")));`;

test.each(["--help", "run"])("%s loads none of the large libraries that it does not use", async (command) => {
  const user = await newUser(["an answer"]);
  const hook = join(user.root, "list-loads.mjs");
  writeFileSync(hook, LIST_LOADS);
  const args = command === "run" ? ["run", "task", ...user.modelFlags, "--json"] : [command];
  const { status, stderr } = await user.cli(args, { env: { NODE_OPTIONS: `--import=${hook}` } }).done;
  expect([status, stderr]).toEqual([0, expect.stringContaining("/node_modules/commander/")]);
  // The chat and the page are bundled, and a bundle names each of its sources in a comment.
  const bundles = stderr.match(/^file:.*\/cli\/dist\/.*/gm)!.map((url) => readFileSync(new URL(url), "utf8"));
  const sources = bundles
    .join("")
    .match(/^\/\/ \.\.\/.*/gm)!
    .join("\n");
  expect([/packages\/cli-kit/.test(sources), sources.match(/packages\/chat|markdown-it/g)]).toEqual([true, null]);
  expect(stderr.match(/deps\/undici\/undici|node_modules\/(diff|pg|@earendil-works\/pi-tui)\//g)).toBeNull();
});

test("a recording that is too large to read is refused at once", async () => {
  const user = await newUser();
  const recording = join(user.root, "huge");
  writeFileSync(recording, "");
  truncateSync(recording, 2 ** 30);
  expect((await user.run("--replay", recording).done).stderr).toMatch(/^fairlead: .*over the limit of 512 MiB\n$/);
});
