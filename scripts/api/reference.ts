import { relative } from "node:path";
import ts from "@typescript/typescript6";
import { type Item, type Surface, statementOf } from "./declarations.ts";

interface Place {
  surface: Surface;
  heading: string;
  anchor: string;
  isExported: boolean;
}

/** A Markdown section for each entry point. An item is described once in each package, and linked to elsewhere. */
export function referenceSections(surfaces: readonly Surface[]): Map<Surface, string> {
  const folders = new Set(surfaces.map(({ entry }) => entry.packageFolder));
  const pages = new Map([...folders].map((folder) => [folder, layOut(folder, surfaces)]));

  return new Map(
    surfaces.map((surface) => {
      const { specifier, packageFolder } = surface.entry;
      const page = pages.get(packageFolder) ?? new Map<Item, Place>();
      const link = (item: Item, name = item.name) => {
        const folder = page.has(item) ? packageFolder : [...pages].find(([, other]) => other.has(item))?.[0];
        if (!folder) return `\`${name}\``;
        const file = folder === packageFolder ? "" : `${relative(packageFolder, folder)}/api.md`;
        return `[\`${name}\`](${file}#${pages.get(folder)?.get(item)?.anchor})`;
      };
      const index = (label: string, wanted: (item: Item) => boolean) => {
        const links = [...surface.exports].filter(([, item]) => wanted(item)).map(([name, item]) => link(item, name));
        return links.length > 0 ? [`${label}: ${links.sort().join(", ")}`] : [];
      };
      const described = [...page]
        .filter(([, place]) => place.surface === surface)
        .flatMap(([item, { heading, isExported }]) => [
          `### ${heading}`,
          ...(isExported ? [] : ["_Not exported by name._"]),
          ...item.declarations.flatMap(describe),
          ...(item.uses.length > 0 ? [`See ${item.uses.map((used) => link(used)).join(", ")}.`] : []),
        ]);
      const indexes = [...index("Values", isValue), ...index("Types", (item) => !isValue(item))];
      return [surface, [`## \`${specifier}\``, ...indexes, ...described].join("\n\n")];
    }),
  );
}

/**
 * A package's page in reading order: each function, and after it the types that it is first to need. The function that
 * leads to the most types is taken for the main one, and comes first.
 */
function layOut(folder: string, all: readonly Surface[]): Map<Item, Place> {
  const surfaces = all.filter(({ entry }) => entry.packageFolder === folder);
  const page = new Map<Item, Place>();
  const repeats = new Map<string, number>();
  for (const surface of surfaces) {
    const names = new Map([...surface.exports].map(([name, item]) => [item, name]));
    const place = (item: Item) => {
      const isExported = names.has(item);
      const isOwn = item.declarations[0]?.getSourceFile().fileName.startsWith(`${folder}/`);
      const hasOtherEntry = surfaces.some(({ exports }) => [...exports.values()].includes(item));
      if (page.has(item) || (!isExported && (!isOwn || hasOtherEntry))) return;
      const heading = names.get(item) ?? item.name;
      // GitHub numbers the anchors of headings that differ only in case.
      const slug = heading.toLowerCase();
      const count = repeats.get(slug) ?? 0;
      repeats.set(slug, count + 1);
      page.set(item, { surface, heading, isExported, anchor: count > 0 ? `${slug}-${count}` : slug });
      item.uses.forEach(place);
    };
    const isFunction = (item: Item) => item.declarations.some(ts.isFunctionDeclaration);
    const exported = [...names.keys()];
    const functions = exported.filter(isFunction).sort((a, b) => reach(b) - reach(a));
    [...functions, ...exported.filter(isValue), ...exported].forEach(place);
  }
  return page;
}

function reach(item: Item): number {
  const reached = new Set([item]);
  for (const each of reached) for (const used of each.uses) reached.add(used);
  return reached.size;
}

function isValue({ declarations }: Item): boolean {
  return declarations.some((each) => !ts.isInterfaceDeclaration(each) && !ts.isTypeAliasDeclaration(each));
}

/** An interface or class is its first line and a list of its members. Anything else is shown as it is declared. */
function describe(declaration: ts.Declaration): string[] {
  const statement = statementOf(declaration);
  const code = statement.getText().replace(/^(export )?(declare )?/, "");
  if (!ts.isInterfaceDeclaration(statement) && !ts.isClassDeclaration(statement)) {
    return [docOf(statement), fenced(code)].filter(Boolean);
  }
  const opening = code.slice(0, statement.members.pos - statement.end).replace(/\s*\{$/, "");
  const members = [...statement.members].filter((member) => !/^(#|private )/.test(member.getText()));
  const saysMore = !/^interface \w+$/.test(opening) || members.length === 0;
  return [docOf(statement), saysMore ? fenced(opening) : "", members.map(listItem).join("\n")].filter(Boolean);
}

function listItem(member: ts.Node): string {
  const code = member.getText().replace(/;$/, "").replaceAll("\n    ", "\n");
  // The compiler puts each field of an inline object on a line of its own.
  const line = code.replaceAll(/\s*\n\s*/g, " ").replaceAll("; }", " }");
  const doc = docOf(member);
  const isShort = !code.includes("/**") && !line.includes("`") && line.length <= 160;
  const text = isShort ? [`\`${line}\``, doc].filter(Boolean).join("\\\n") : [fenced(code), doc].join("\n").trim();
  return `- ${text.replaceAll(/\n(?=.)/g, "\n  ")}`;
}

function docOf(node: ts.Node): string {
  const comment = /\/\*\*((?:(?!\*\/).)*)\*\/\s*$/s.exec(node.getFullText().slice(0, node.getLeadingTriviaWidth()));
  return (comment?.[1] ?? "").replaceAll(/^ *\* ?/gm, "").trim();
}

function fenced(code: string): string {
  return `\`\`\`ts\n${code.replaceAll(/^(?: {4})+/gm, (indent) => indent.slice(indent.length / 2))}\n\`\`\``;
}
