// TypeScript 7 has no stable API, so its predecessor reads the built declarations.
import ts from "@typescript/typescript6";

export interface EntryPoint {
  /** What a user imports, such as `@fairlead/mcp/client`. */
  specifier: string;
  packageFolder: string;
  typesPath: string;
}

/** A function, constant, class or type. */
export interface Item {
  name: string;
  /** Several, for overloads. */
  declarations: ts.Declaration[];
  /** The items of any of our packages that its declarations name. */
  uses: Item[];
}

export interface Surface {
  entry: EntryPoint;
  /** By the name that a user imports, which may not be the declared one. */
  exports: Map<string, Item>;
}

/** What each entry point exports. The same declaration is always the same `Item`. */
export function readSurfaces(entries: readonly EntryPoint[]): Surface[] {
  const options = { module: ts.ModuleKind.NodeNext, lib: ["lib.esnext.d.ts"], types: ["node"], strict: true };
  const program = ts.createProgram(
    entries.map((entry) => entry.typesPath),
    options,
  );
  const checker = program.getTypeChecker();
  const items = new Map<ts.Symbol, Item>();
  const resolve = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  function itemFor(symbol: ts.Symbol): Item {
    const known = items.get(symbol);
    if (known) return known;
    const item: Item = { name: symbol.name, declarations: symbol.declarations ?? [], uses: [] };
    if (item.declarations.length === 0) throw new Error(`cannot find the declaration of ${symbol.name}`);
    items.set(symbol, item);
    item.declarations.forEach(function visit(node: ts.Node) {
      const named = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
      const target = named && resolve(named);
      if (target && target !== symbol && target.declarations?.some(isOurs)) item.uses.push(itemFor(target));
      ts.forEachChild(node, visit);
    });
    item.uses = [...new Set(item.uses)];
    return item;
  }

  return entries.map((entry) => {
    const file = program.getSourceFile(entry.typesPath);
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${entry.specifier} has no declarations at ${entry.typesPath}`);
    const exports = checker.getExportsOfModule(module).map((each) => [each.name, itemFor(resolve(each))] as const);
    return { entry, exports: new Map(exports) };
  });
}

/** The statement that holds a declaration, and its doc comment. Only a variable is not that statement itself. */
export function statementOf(declaration: ts.Declaration): ts.Node {
  return ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
}

function isOurs(declaration: ts.Declaration): boolean {
  const { parent } = statementOf(declaration);
  return parent !== undefined && ts.isSourceFile(parent) && !parent.fileName.includes("/node_modules/");
}
