import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";

const read = (path: string) => readFileSync(join(repoRoot, path), "utf8");
const names = (text = "") => Array.from(text.matchAll(/`([\w-]+)`/g), ([, name]) => `@fairlead/${name}`);
const table = read("docs/architecture.md").split("## Who may import whom")[1]!;
const allowed = new Map(
  Array.from(table.matchAll(/^\| (`.*?) \|(.*)\|$/gm)).flatMap(([, left, right]) =>
    names(left).map((name) => [name, names(right)] as const),
  ),
);
const members = globSync("{packages,apps}/*/package.json", { cwd: repoRoot }).map((path) => ({
  folder: dirname(path),
  ...JSON.parse(read(path)),
}));

function importsOf(folder: string) {
  return globSync(`${folder}/src/**/*.ts`, { cwd: repoRoot }).flatMap((file) =>
    Array.from(read(file).matchAll(/(?:^(?:import|export|\}).* from |\bimport\()"([^"]+)"/gm), ([, specifier]) => ({
      file,
      specifier: specifier!,
    })),
  );
}

/** The workspace's packages that a member's source imports, or that its users must install. */
function usedBy(member: { folder: string; dependencies?: object; peerDependencies?: object }): string[] {
  return [
    ...Object.keys({ ...member.dependencies, ...member.peerDependencies }),
    ...importsOf(member.folder).map(({ specifier }) => specifier),
  ].flatMap((name) => /^@fairlead\/[\w-]+/.exec(name) ?? []);
}

test.each(members.filter((member) => member.folder.startsWith("packages/") && !member.private))(
  "$name imports only what the table allows",
  (member) => {
    const ours = usedBy(member).filter(
      (name) => name !== member.name && !["@fairlead/internals", "@fairlead/launcher"].includes(name),
    );
    expect(allowed.get(member.name)).toEqual(expect.arrayContaining(ours));
  },
);

const apps = members.filter(({ folder }) => folder.startsWith("apps/")).map(({ name }) => name);

test.each(members.filter(({ folder }) => folder.startsWith("packages/")))("$name imports no app", (member) => {
  const used = usedBy(member).concat(Object.keys(member.devDependencies ?? {}));
  expect(apps).toContain("@fairlead/live-runner");
  expect(used.filter((name) => apps.includes(name))).toEqual([]);
});

test.each(members)("$name reaches into no other folder", ({ folder }) => {
  const outside = importsOf(folder).filter(
    ({ file, specifier }) =>
      specifier.startsWith(".") && relative(resolve(folder), resolve(dirname(file), specifier)).startsWith(".."),
  );
  expect(outside).toEqual([]);
});
