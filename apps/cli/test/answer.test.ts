import { expect, test } from "vitest";
import { chooseWaits } from "../src/session/answer.ts";

test("a verdict goes to approvals, and not to a tool's own wait", () => {
  const [approval, question] = ["approval", "question"].map((kind) => ({ id: kind, kind, name: "t", arguments: {} }));
  const request = { name: "s", all: true, answer: true };
  expect(chooseWaits({ waits: [question!, approval!] }, request)).toEqual(["approval"]);
  expect(() => chooseWaits({ waits: [question!] }, request)).toThrow("waits for no approval");
});
