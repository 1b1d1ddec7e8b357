import { expect, test } from "vitest";
import { httpUpstream, startBridge } from "../src/index.ts";
import { startScriptedModel } from "../src/testing.ts";

test("streams that are all open at once each get exactly their own text", async () => {
  const words = Array.from({ length: 200 }, (_, at) => `<${at}> `);
  const allOpen = Promise.withResolvers<void>();
  let open = 0;
  await using model = await startScriptedModel({
    async script({ history }) {
      if (++open === words.length) allOpen.resolve();
      await allOpen.promise;
      return history[0]!.text.repeat(50);
    },
  });
  await using bridge = await startBridge({ upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }) });
  async function streamed(content: string) {
    const response = await fetch(`${bridge.baseUrl}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${bridge.token}`, "content-type": "application/json" },
      body: JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content }] }),
    });
    const events = (await response.text()).match(/(?<=^data: )\{.*/gm)!.map((data) => JSON.parse(data));
    return events.map(({ choices }) => choices[0]?.delta.content ?? "").join("");
  }
  expect(await Promise.all(words.map(streamed))).toEqual(words.map((word) => word.repeat(50)));
});
