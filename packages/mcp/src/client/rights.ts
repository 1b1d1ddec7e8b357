// What a server's entry says about the rights that it gets, in each client's spelling.
import { z } from "zod";

export interface McpServerRights {
  /** Only these tools are offered, by the server's own names for them. `"*"` is every tool, which is the default. */
  tools?: string[] | undefined;
  /** These are never offered. If the server has no tool of such a name, it is left out, since the name may be misspelt. */
  disabledTools?: string[] | undefined;
  /**
   * Believes the server's `readOnlyHint` and `idempotentHint`. Default false. A session may then repeat such a call
   * after a crash, and run a read-only one beside others.
   */
  trust?: boolean | undefined;
}

const EVERY_TOOL = "*";
const LAUNCH_FIELDS = ["type", "command", "args", "env", "envFile", "cwd", "isolation", "url", "headers"];
/** Other clients' labels, timeouts and grants. To pass over one gives a server no right that it was to lack. */
const HARMLESS_FIELDS = [
  ["name", "description", "icon", "version", "gallery", "source", "transportType", "watchPaths", "dev", "required"],
  ["timeout", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "autoApprove", "alwaysAllow"],
].flat();
const COMMENT_FIELDS = ["//", "$comment", "_comment", "comment"];

/** Lets `harmless` fields through unread, and refuses any other that is not in `shape`. */
export function knownFields<Shape extends z.ZodRawShape>(
  shape: Shape,
  harmless: readonly string[],
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = new Set([...Object.keys(shape), ...harmless, ...COMMENT_FIELDS]);
  const message = "this field is not known, and may be a limit that Fairlead would not keep. Remove it to go without";
  return z.preprocess((fields, context) => {
    for (const key of typeof fields === "object" ? Object.keys(fields ?? {}) : []) {
      if (!known.has(key)) context.addIssue({ code: "custom", path: [key], message });
    }
    return fields;
  }, z.object(shape));
}

const names = z.array(z.string(), "expected a list of tool names").nullish();
const flag = z.boolean().optional();

export const switchSchema: z.ZodType<boolean> = z
  .object({ disabled: flag, enabled: flag })
  .transform(({ disabled, enabled }) => disabled !== true && enabled !== false);

export const rightsSchema: z.ZodType<McpServerRights> = knownFields(
  {
    tools: names,
    includeTools: names,
    enabledTools: names,
    enabled_tools: names,
    disabledTools: names,
    excludeTools: names,
    disabled_tools: names,
    trust: flag,
    sandboxEnabled: z.literal(false, "Fairlead cannot isolate a server. Remove this field to run it so").optional(),
  },
  [...LAUNCH_FIELDS, "disabled", "enabled", ...HARMLESS_FIELDS],
).transform((entry) => {
  const [first, ...others] = [entry.tools, entry.includeTools, entry.enabledTools, entry.enabled_tools].flatMap(
    (list) => (list && !list.includes(EVERY_TOOL) ? [list] : []),
  );
  const denied = [entry.disabledTools, entry.excludeTools, entry.disabled_tools].flatMap((list) => list ?? []);
  return {
    ...(first && { tools: first.filter((name) => others.every((list) => list.includes(name))) }),
    ...(denied.length > 0 && { disabledTools: denied }),
    ...(entry.trust && { trust: true }),
  };
});

export function isOffered({ tools, disabledTools = [] }: McpServerRights, name: string): boolean {
  return (tools?.includes(name) ?? true) && !disabledTools.includes(name) && !disabledTools.includes(EVERY_TOOL);
}

/** The names in a list of rights that mean none of the server's tools. */
export function strayNames(list: readonly string[] = [], listed: ReadonlySet<string>): string[] {
  return list.filter((name) => name !== EVERY_TOOL && !listed.has(name));
}
