import { userInfo } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { editSchemas, isSameSecret, readRequestBody, settlesWithin, userStateFolder } from "../src/index.ts";

test("a secret matches only itself, whatever the lengths", () => {
  const given = ["token", "", "toke", "tokens", "tokén", "Token"];
  expect(given.filter((each) => isSameSecret(each, "token"))).toEqual(["token"]);
});

test("a body is read up to its limit, and no further", async () => {
  const read = (body: string) => readRequestBody(new Request("http://localhost/", { method: "POST", body }), 4);
  expect([String(await read("éé")), await read("ééa")]).toEqual(["éé", undefined]);
});

test("work that fails has settled, and a very long wait does not end at once", async () => {
  const slow = new Promise((resolve) => setTimeout(resolve, 20));
  const waits = [
    settlesWithin(Promise.reject(new Error("no")), 1000),
    settlesWithin(slow, Number.POSITIVE_INFINITY),
    settlesWithin(new Promise(() => {}), 1),
  ];
  expect(await Promise.all(waits)).toEqual([true, true, false]);
});

test("each subschema of a copy is edited, but no value and no map of names", () => {
  const given = { properties: { default: { anyOf: [{}] } }, default: { a: {} } };
  const edited = editSchemas(given, (schema) => void (schema.seen = true));
  expect(edited).toEqual({
    seen: true,
    properties: { default: { seen: true, anyOf: [{ seen: true }] } },
    default: { a: {} },
  });
  expect(given).not.toHaveProperty("seen");
});

test.each(["", "relative"])("with an empty HOME and XDG_STATE_HOME %j, state is not in the working folder", (base) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HOME", "").stubEnv("XDG_STATE_HOME", base);
  expect(userStateFolder()).toBe(`${userInfo().homedir}/.local/state/fairlead`);
});
