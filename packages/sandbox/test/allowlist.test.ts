import { expect, test } from "vitest";
import { isGranted, isLinkLocal, mayConnect, normalHost, parseHostRule } from "../src/network/allowlist.ts";

// These decide without connecting.
const rules = (...texts: string[]) => texts.map((text) => parseHostRule(text)!);

test.each([
  ["a.test", "A.Test.", 443, true],
  ["a.test", "a.test", 80, true],
  ["a.test", "a.test", 22, false],
  ["a.test", "b.a.test", 443, false],
  ["a.test:8443", "a.test", 8443, true],
  ["a.test:8443", "a.test", 443, false],
  ["*.a.test", "c.b.a.test", 443, true],
  ["*.a.test", "a.test", 443, false],
  ["*.a.test", "evila.test", 443, false],
  ["bücher.test", "xn--bcher-kva.test", 443, true],
  ["127.0.0.1:5432", "0x7f.1", 5432, true],
  ["[::1]:5432", "[0:0::1]", 5432, true],
])("%s and %s:%i: %s", (rule, host, port, expected) => {
  expect(isGranted(rules(rule), normalHost(host)!, port)).toBe(expected);
});

test.each([
  "",
  "*",
  "*.",
  "a.*.test",
  "*.1.2.3.4",
  "a.test/",
  "a.test:0",
  "a.test:70000",
  "a.test,b.test",
  "me@a.test",
])("%j is no rule", (text) => expect(parseHostRule(text)).toBeUndefined());

const LOCAL = `127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1
  :: ::1 fd00::1 fe80::1 fe80::1%eth0 ::ffff:127.0.0.1 ::ffff:a01:203 64:ff9b::a01:203 a.test`;

test.each(LOCAL.split(/\s+/))("a name may not lead to %s", (address) => {
  expect(mayConnect(rules("a.test"), address, 443)).toBe(false);
});

test("a name may lead to a public address, or to one that is granted for that port", () => {
  for (const address of ["203.0.113.7", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7107"])
    expect(mayConnect([], address, 443)).toBe(true);
  expect([443, 8443].map((port) => mayConnect(rules("10.1.2.3:8443"), "10.1.2.3", port))).toEqual([false, true]);
});

test("nobody is asked about a link-local address, however it is spelt", () => {
  const linkLocal = ["169.254.0.9", "0xa9fe0009", "::ffff:169.254.0.9", "FE80::9", "64:ff9b::169.254.0.9"];
  expect([...linkLocal, "10.0.0.9", "a.test"].filter(isLinkLocal)).toEqual(linkLocal);
});
