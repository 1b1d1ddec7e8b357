import { expect, test } from "vitest";
import { commandFor } from "../src/session/commands.ts";

test.each([
  ["postgres://db.test:5432/app", "postgres://db.test:5432/app"],
  ["postgres://ada@db.test:5432/app", "postgres://ada@db.test:5432/app"],
  ["postgres://ada:s3cr:e t@x@db.test/app", "postgres://ada@db.test/app"],
  ["postgres://db.test/app?password=s3cr@t&sslpassword=s3cret&user=ada", "'postgres://db.test/app?user=ada'"],
])("a printed command names its database, but no password: %s", (state, shown) => {
  expect(commandFor(["approve"], ["s", "call_1"], { state })).toBe(`fairlead approve s call_1 --state ${shown}`);
});

test("a replayed session is not sent on to the provider", () => {
  expect(commandFor(["resume"], ["s"], { replay: "/r.jsonl", replayMatch: "order" })).toBe(
    "fairlead resume s --replay /r.jsonl --replay-match order",
  );
});
