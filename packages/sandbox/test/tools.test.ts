import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, tempDir } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HeadAndTail } from "../src/tools/head-and-tail.ts";
import { workspaceTools } from "../src/tools.ts";
import { canIsolate, modes, open, put, refusal, scratchHome, setUp } from "./helpers.ts";

for (const { isolation, skip } of modes) {
  describe.skipIf(skip)(`bash, isolation ${isolation}`, () => {
    test("streams whole characters in order, and reports the exit code", async () => {
      const { call } = await setUp({ isolation });
      let shown = "";
      const command = String.raw`printf '\xe2\x82'; sleep 0.05; printf '\xac\n'; echo err >&2; cat; echo out; exit 3`;
      const result = await call("bash", { command }, { progress: (text: string) => (shown += text) });
      expect(shown).toBe("€\nerr\nout\n");
      expect(result).toEqual({ isError: true, content: `${shown}[Exit code 3]` });
    });

    test("takes a long command, and keeps the head and tail of long output", async () => {
      const { call } = await setUp({ isolation }, { maxOutputBytes: 16 });
      const result = await call("bash", { command: `cat <<E\nstart${"x".repeat(300_000)}end\nE` });
      const [, file] = /^startxxx\n\[299993 bytes dropped; all of it is in (.+)\]\nxxxxend\n$/.exec(result.content)!;
      expect((await call("bash", { command: `wc -c < ${file}` })).content).toBe("300009\n");
      expect((await call("read", { path: file })).content).toMatch(/^startx/);
    });

    test("ends on timeout and on abort", async () => {
      const { call } = await setUp({ isolation });
      expect(await call("bash", { command: "sleep 300", timeout: 0.05 })).toEqual(refusal("Timed out after 0.05 s"));
      const abort = new AbortController();
      const result = await call(
        "bash",
        { command: "echo begun; sleep 300" },
        { signal: abort.signal, progress: () => abort.abort() },
      );
      expect(result.content).toMatch(/^begun\n[^]*\[Aborted\]$/);
    });

    test.skipIf(!hasProgram("setsid"))("is not held up by background processes", async () => {
      const { call } = await setUp({ isolation });
      const command =
        "sleep 300 & setsid sh -c 'touch up; while [ -e up ]; do sleep 0.1; done' & until [ -e up ]; do sleep 0.01; done; echo done";
      expect(await call("bash", { command })).toEqual({ isError: false, content: "done\n" });
    });
  });
}

test("head, tail and the count add up, however the output is chunked", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.constantFrom("a", "é", "€", "😀"), { size: "medium" }),
      fc.integer({ min: 1, max: 50 }),
      (characters, size) => {
        const bytes = Buffer.from(characters.join(""));
        const output = new HeadAndTail(16);
        for (let at = 0; at < bytes.length; at += size) output.push(bytes.subarray(at, at + size));
        const [head = "", dropped = "0", tail = ""] = output.toString().split(/\n\[(\d+) bytes dropped\]\n/);
        expect(bytes.toString().startsWith(head) && bytes.toString().endsWith(tail)).toBe(true);
        expect(Buffer.byteLength(head + tail)).toBe(bytes.length - Number(dropped));
        expect(Buffer.byteLength(head + tail)).toBeLessThanOrEqual(16);
      },
    ),
  );
});

test("read gives pages, images and clear refusals", async () => {
  const { call, at } = await setUp({}, { maxOutputBytes: 16 });
  await call("write", { path: "a/b/lines", content: "1\n2\n3\n4" });
  expect((await call("read", { path: "a/b/lines", offset: 2, limit: 2 })).content).toBe(
    "2\n3\n\n[Lines 2-3. Continue with offset=4]",
  );
  expect((await call("read", { path: at("a/b/lines"), offset: 4 })).content).toBe("4");
  expect(await call("read", { path: "a/b/lines", offset: 5 })).toEqual(refusal("fewer than 5"));
  truncateSync(put(at("huge"), "€".repeat(5000)), 5e9);
  expect((await call("read", { path: "huge" })).content).toMatch(/^€{5}\n\[Line 1 is cut/);
  const png = Buffer.from("89504e470d0a1a0a0000", "hex");
  put(at("image"), png);
  expect((await call("read", { path: "image" })).parts).toEqual([
    { type: "image", mimeType: "image/png", data: png.toString("base64") },
  ]);
  put(at("binary"), "a\0b");
  execFileSync("mkfifo", [at("fifo")]);
  symlinkSync("loop", at("loop"));
  for (const [path, words] of Object.entries({
    binary: "a binary",
    fifo: "not a regular",
    a: "a folder",
    gone: "does not exist",
    loop: "loop of",
  })) {
    expect(await call("read", { path })).toEqual(refusal(words));
  }
});

test("edit changes one match and nothing else", async () => {
  const { call, at } = await setUp();
  put(at("file"), Buffer.from("\xef\xbb\xbfcaf\xe9\r\none\r\ntwo\r\nzzz\r\n", "latin1"), 0o755);
  symlinkSync("file", at("link"));
  expect(await call("edit", { path: "file", oldText: "zz", newText: "" })).toEqual(refusal("more than once"));
  expect(await call("edit", { path: "file", oldText: "six", newText: "" })).toEqual(refusal("does not occur"));
  await Promise.all([
    call("edit", { path: "link", oldText: "one\ntwo", newText: "$&\n$1" }),
    call("edit", { path: "file", oldText: "zzz", newText: "y\ny" }),
  ]);
  expect(readFileSync(at("file"), "latin1")).toBe("\xef\xbb\xbfcaf\xe9\r\n$&\r\n$1\r\ny\r\ny\r\n");
  expect(statSync(at("file")).mode & 0o777).toBe(0o755);
});

test("no path or link leads outside or into a hidden folder", async () => {
  const { call, at } = await setUp({ hidden: ["state"] });
  const outside = tempDir();
  const file = put(join(outside, "file"), "dummy");
  put(at("state/log"), "dummy");
  for (const [name, target] of Object.entries({
    folder: outside,
    file,
    dangling: join(outside, "new"),
    inner: "state",
  }))
    symlinkSync(target, at(name));
  for (const path of [
    file,
    "../x",
    `${at("")}-sibling/x`,
    "~/x",
    "folder/file",
    "folder/a/b",
    "file",
    "dangling",
    "state/log",
    "inner/log",
  ]) {
    for (const name of ["read", "write", "edit"]) {
      expect((await call(name, { path, content: "x", oldText: "dummy", newText: "x" })).content).toMatch(
        /leads outside|is hidden/,
      );
    }
  }
  expect([readdirSync(outside), readFileSync(file, "utf8")]).toEqual([["file"], "dummy"]);
});

test.skipIf(process.platform !== "linux")("nor does a folder that is swapped for a link during calls", async () => {
  const { sandbox, call } = await setUp();
  const outside = tempDir();
  put(join(outside, "file"), "dummy-secret");
  const swap = `for (;;) try { fs.rmSync("d", { recursive: true, force: true }); fs.mkdirSync("d"); fs.rmdirSync("d"); fs.symlinkSync(process.argv[1], "d"); fs.statSync("d") } catch {}`;
  sandbox.spawn(process.execPath, ["-e", swap, outside]);
  for (let refused = 0; refused < 100; ) {
    const { content } = await call("read", { path: "d/file" });
    expect(content).not.toContain("dummy-secret");
    if (content.includes("leads outside")) refused++;
    await call("write", { path: "d/new", content: "x" });
  }
  expect(readdirSync(outside)).toEqual(["file"]);
});

test("only read may be repeated or run beside other calls", async () => {
  const tools = workspaceTools(await open({ isolation: "off" }));
  const flagged = tools.filter(({ idempotent, parallel, readOnly }) => idempotent || parallel || readOnly);
  expect(flagged).toMatchObject([{ name: "read", idempotent: true, readOnly: true }]);
});

test("a timeout that was meant as milliseconds is capped, with a note", async () => {
  const { call } = await setUp({}, { timeoutMs: 50, maxTimeoutMs: 100 });
  expect((await call("bash", { command: "sleep 300", timeout: 120_000 })).content).toContain(
    "[timeout is in seconds, and 120000 was capped at 0.1]\n[Timed out after 0.1 s]",
  );
});

test("saved output is limited in size and number, and follows no link", async () => {
  const { sandbox, call, at } = await setUp({}, { maxOutputBytes: 16, maxSavedOutputBytes: 100 });
  symlinkSync(at("victim"), join(sandbox.tempDir, "output-1.log"));
  for (let count = 0; count < 18; count++)
    expect((await call("bash", { command: "seq 1000" })).content).toContain("the first 100 bytes are in");
  expect(readdirSync(sandbox.tempDir)).toHaveLength(17);
  expect([statSync(join(sandbox.tempDir, "output-19.log")).size, readdirSync(at(""))]).toEqual([100, []]);
});

test.each([
  ["CRLF and a BOM", "\uFEFFa\r\nb\r\n", "x\ny\n", "\uFEFFx\r\ny\r\n", "CRLF line endings and byte order mark"],
  ["a BOM that is written too", "\uFEFFa\n", "\uFEFFx\n", "\uFEFFx\n", /to file$/],
  ["one stray CRLF", "a\r\nb\nc\n", "x\n", "x\n", /to file$/],
  ["endings that the model chose", "a\r\n", "x\r\ny\n", "x\r\ny\n", /to file$/],
  ["UTF-16", Buffer.from("\uFEFFa\r\n", "utf16le"), "é\n", Buffer.from("\uFEFFé\r\n", "utf16le"), "UTF-16"],
  ["Latin-1", Buffer.from("café\n", "latin1"), "thé\n", "thé\n", "was not UTF-8"],
])("write over a file with %s", async (_name, old, content, expected, said) => {
  const { call, at } = await setUp();
  put(at("file"), old);
  expect((await call("write", { path: "file", content })).content).toMatch(said);
  expect(readFileSync(at("file"))).toEqual(Buffer.from(expected));
});

test("edit leaves UTF-16 whole, and says when it mixes encodings", async () => {
  const { call, at } = await setUp();
  const wide = Buffer.from("\uFEFFab", "utf16le");
  put(at("wide"), wide);
  expect(await call("edit", { path: "wide", oldText: "a", newText: "xy" })).toEqual(refusal("UTF-16"));
  expect(readFileSync(at("wide"))).toEqual(wide);
  put(at("old"), Buffer.from("é 1\n", "latin1"));
  expect((await call("edit", { path: "old", oldText: "1", newText: "2" })).content).toBe("Edited old");
  expect((await call("edit", { path: "old", oldText: "2", newText: "è" })).content).toContain("mixes two encodings");
});

test("write says when it makes a twin of a name", async () => {
  const { call, at } = await setUp();
  put(at("9\u202fAM.txt"), "old");
  expect((await call("write", { path: "9 AM.txt", content: "new" })).content).toContain(String.raw`"9\u202fAM.txt"`);
  expect((await call("write", { path: "9 AM.txt", content: "new" })).content).toBe("Wrote 3 bytes to 9 AM.txt");
});

test("a name that only looks the same is found, unless two do", async () => {
  const { call, at } = await setUp();
  put(at("Cafe\u0301’s/9.41\u202fAM.txt"), "found");
  const path = "Café's/9.41 AM.txt";
  expect((await call("read", { path })).content).toBe(
    String.raw`found
[The exact name is "Cafe\u0301\u2019s/9.41\u202fAM.txt"]`,
  );
  expect((await call("edit", { path, oldText: "found", newText: "edited" })).isError).toBe(false);
  expect(readFileSync(at("Cafe\u0301’s/9.41\u202fAM.txt"), "utf8")).toBe("edited");
  put(at("Cafe\u0301’s/9.41\u00a0AM.txt"), "rival");
  expect(await call("read", { path })).toEqual(refusal("does not exist"));
});

for (const { isolation, skip } of modes) {
  test.skipIf(skip)(`the file tools have the sandbox's grants, with isolation ${isolation}`, async () => {
    const [readable, writable, single] = [tempDir(), tempDir(), put(join(tempDir(), "one"), "1")];
    for (const folder of [readable, writable]) for (const name of ["file", "private"]) put(join(folder, name), "old");
    const hidden = [join(readable, "private")];
    const { call } = await setUp({ isolation, readable: [readable], writable: [writable, single], hidden });
    const edit = (path: string) => call("edit", { path, oldText: "old", newText: "new" });
    expect((await call("read", { path: join(readable, "file") })).content).toBe("old");
    expect(await call("read", { path: hidden[0] })).toEqual(refusal("is hidden"));
    expect(await edit(join(readable, "file"))).toEqual(refusal("read-only"));
    await edit(join(writable, "file"));
    await call("write", { path: single, content: "2" });
    expect((await call("bash", { command: `cat ${writable}/file ${single}` })).content).toBe("new2");
  });
}

test.skipIf(!canIsolate)("/tmp, the home and links mean to the file tools what they mean to bash", async () => {
  const { home, workspace } = scratchHome();
  const outside = put(join(tempDir(), "file"), "dummy-secret");
  const { call } = await setUp({ isolation: "required", workspace });
  const command = `echo log > /tmp/test.log; ln -s /tmp/test.log link; ln -s ${outside} /tmp/out; ln -s /etc/shadow no`;
  await call("bash", { command });
  for (const path of ["/tmp/test.log", "link"]) expect((await call("read", { path })).content).toBe("log\n");
  for (const path of ["/tmp/out", outside, "~/.npmrc", "../.npmrc"])
    expect(await call("read", { path })).toMatchObject({ isError: true });
  expect(await call("read", { path: "no" })).toEqual(refusal("leads outside"));
  expect((await call("write", { path: "~/.npmrc", content: "mine" })).content).toContain("the user does not see");
  expect((await call("bash", { command: "cat ~/.npmrc" })).content).toBe("mine");
  expect(readFileSync(join(home, ".npmrc"), "utf8")).toBe("dummy-secret");
});
