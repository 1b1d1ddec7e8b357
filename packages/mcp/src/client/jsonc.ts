// JSON as editors allow it, with comments and trailing commas.
import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { McpError } from "../errors.ts";

/** A key that is given twice is refused, and a number that JavaScript would spell otherwise stays text. */
export function parseJsonc(given: string): unknown {
  const text = given.replace(/^\uFEFF/, "");
  const refuse = (problem: string, offset: number): never => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const place = `line ${lines.length} column ${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new McpError("invalid_config", `The MCP configuration ${problem}, at ${place}`);
  };
  function valueOf({ type, value, offset, length, children = [] }: Node): unknown {
    const source = text.slice(offset, offset + length);
    if (type === "array") return children.map(valueOf);
    if (type !== "object") return type === "number" && String(value) !== source ? source : value;
    const fields = new Map<unknown, unknown>();
    for (const { children: [key, item] = [], offset: start } of children) {
      if (fields.has(key?.value)) refuse("has a key twice", start);
      fields.set(key?.value, item && valueOf(item));
    }
    return Object.fromEntries(fields as Map<string, unknown>);
  }
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  return tree && errors.length === 0 ? valueOf(tree) : refuse("is not JSON", errors[0]?.offset ?? 0);
}
