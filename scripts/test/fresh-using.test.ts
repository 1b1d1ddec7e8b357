import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { transform } from "esbuild";
import { expect, test } from "vitest";
import { clearErrorFlags } from "../build/fresh-using.ts";

const loop = `
  export const seen = [];
  for (const pass of [1, 2, 3]) {
    try {
      await using _resource = { [Symbol.asyncDispose]: async () => void seen.push("disposed") };
      if (pass !== 2) throw pass;
    } catch (error) {
      seen.push(error);
    }
  }`;

test.each([false, true])("a lowered `using` throws only its own pass's error (compact: %s)", async (isCompact) => {
  const { code } = await transform(loop, { target: "node22", minifyWhitespace: isCompact, minifySyntax: isCompact });
  const { seen } = await import(`data:text/javascript,${encodeURIComponent(clearErrorFlags(code))}`);
  expect(seen).toEqual(["disposed", 1, "disposed", "disposed", 3]);
});

test("every build clears the flag at each disposal", () => {
  const calls = globSync("{packages,apps}/*/dist/**/*.{js,mjs,cjs}", { cwd: repoRoot }).flatMap((file) =>
    Array.from(readFileSync(join(repoRoot, file), "utf8").matchAll(/__callDispose\d*\([^)]*\)/g), ([call]) => ({
      file,
      call,
    })),
  );
  expect(calls.length).toBeGreaterThan(0);
  expect(calls.filter(({ call }) => !/=\s*(false|!1)\]/.test(call))).toEqual([]);
});
