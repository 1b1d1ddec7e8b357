import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { probeIsolation } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { minimal, project } from "./support.ts";

const canIsolate = (await probeIsolation()).available;
const CASES = "name,input,expected\none,Go,Done\n";
const commands = [
  { name: "open", args: ["m.yaml", "-p", "Go"] },
  { name: "eval", args: ["eval", "m.yaml", "cases.csv"] },
];

async function serve(answer: string) {
  const server = createServer((_request, response) => response.end(answer)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.skipIf(!canIsolate).each(commands)("$name takes the grants of run, and still hides the runs", async ({ args }) => {
  const [granted, other, out] = [await serve("granted"), await serve("other"), tempDir()];
  const get = (host: string) =>
    `node -e 'fetch("http://${host}").then(r => r.text(), () => "refused").then(console.log)'`;
  const command = () =>
    `{ ${get(granted)}; ${get(other)}; echo $COLOUR; cat ${app.cwd}/note; ls ${app.cwd}/.machine; } > ${out}/seen`;
  const app = await project(
    { "m.yaml": `${minimal()}tools: [bash]\nnetwork: true`, "cases.csv": CASES, note: "readable" },
    ({ history }) =>
      history.length > 1 ? "Done" : { toolCalls: [{ name: "bash", arguments: { command: command() } }] },
  );
  const grants = ["--allow-host", granted, "--allow-read", app.cwd, "--allow-write", out, "--pass-env", "COLOUR"];
  expect(await app.cli([...args, ...app.url, ...grants], { COLOUR: "blue" })).toMatchObject({ status: 0 });
  expect(readFileSync(join(out, "seen"), "utf8")).toBe("granted\nrefused\nblue\nreadable");
});

test.skipIf(!canIsolate)("--repo shows a subfolder the repository, but not the runs kept at its top", async () => {
  const app = await project({ "sub/m.yaml": `${minimal()}tools: [bash]`, note: "shown", ".machine/run": "hidden" }, [
    { toolCalls: [{ name: "bash", arguments: { command: "cat ../note ../.machine/run > seen" } }] },
    "Done",
  ]);
  execFileSync("git", ["init", "-q"], { cwd: app.cwd });
  const { result } = app.start(["m.yaml", "-p", "Go", "--repo", ...app.url], {}, "sub");
  expect(await result).toMatchObject({ status: 0 });
  expect(readFileSync(join(app.cwd, "sub/seen"), "utf8")).toBe("shown");
});

test.each(commands)("$name refuses a limit that cannot work before it asks the model", async ({ args }) => {
  const app = await project({ "m.yaml": minimal(), "cases.csv": CASES }, []);
  expect(await app.cli([...args, ...app.url, "--sandbox-memory", "1"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Give --sandbox-memory at least"),
  });
  expect(app.model.requests).toEqual([]);
});

test.skipIf(!canIsolate).each([
  { flags: ["--allow-read", "missing"], cause: "missing cannot be granted" },
  { flags: ["--allow-write", "/"], cause: "all of / is granted" },
])("eval refuses $flags once, and grades no case", async ({ flags, cause }) => {
  const app = await project({ "m.yaml": minimal(), "cases.csv": `${CASES}two,Go,Done\n` }, []);
  const { status, stdout, stderr } = await app.cli(["eval", "m.yaml", "cases.csv", "--json", ...app.url, ...flags]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr.split(cause)).toHaveLength(2);
});
