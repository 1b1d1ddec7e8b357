import { z } from "zod";
import { describeError, McpError } from "../errors.ts";
import { knownFields, type McpServerRights, rightsSchema, switchSchema } from "./rights.ts";

export type McpServerConfig = McpServerRights &
  (
    | {
        type?: "stdio";
        command: string;
        args?: string[];
        env?: Record<string, string>;
        cwd?: string;
        isolation?: "off";
      }
    | { type?: "http" | "sse"; url: string; headers?: Record<string, string> }
  );

type Environment = Record<string, string | undefined>;

const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const fileSchema = knownFields({ mcpServers: z.record(z.string().min(1), z.looseObject({})) }, [
  "$schema",
  "inputs",
  "globalShortcut",
  "preferences",
  "theme",
]);

/**
 * Reads the `{ "mcpServers": … }` JSON that MCP clients share, and fills in `${NAME}` and `${NAME:-default}`.
 * A field that may narrow a server's rights is honoured or refused. No error quotes a value, since it may be a secret.
 */
export function parseMcpConfig(json: string, options: { env?: Environment } = {}): Record<string, McpServerConfig> {
  const schemas = serverSchemas(options.env ?? process.env);
  const { mcpServers } = check(fileSchema, parseJson(json), []);
  return Object.fromEntries(
    enabledServers(mcpServers, "mcpServers").map(({ name, entry, rights }) => {
      const isRemote = entry.type === undefined ? "url" in entry : entry.type !== "stdio" && entry.type !== "local";
      return [name, { ...check(isRemote ? schemas.remote : schemas.stdio, entry, ["mcpServers", name]), ...rights }];
    }),
  );
}

/** Also for entries that a program passes in, which it may have read from such a file by itself. */
export function enabledServers<Entry>(
  servers: Record<string, Entry>,
  field: string,
): { name: string; entry: Entry; rights: McpServerRights }[] {
  return Object.entries(servers)
    .filter(([name, entry]) => check(switchSchema, entry, [field, name]))
    .map(([name, entry]) => ({ name, entry, rights: check(rightsSchema, entry, [field, name]) }));
}

function serverSchemas(env: Environment): Record<"stdio" | "remote", z.ZodType<McpServerConfig>> {
  const text = z.string().transform((template, context) =>
    template.replace(VARIABLE, (_match, name: string, fallback: string | undefined) => {
      const value = fallback === undefined ? env[name] : env[name] || fallback;
      if (value === undefined) context.addIssue(`the variable ${name} is not set`);
      return value ?? "";
    }),
  );
  const url = z
    .url({ protocol: /^https?$/, error: "expected an http or https URL" })
    .refine((value) => !URL.parse(value)?.username && !URL.parse(value)?.password, 'put credentials in "headers"');
  return {
    stdio: z.object({
      command: text.pipe(z.string().min(1)),
      args: z.array(text).optional(),
      env: z.record(z.string(), z.union([z.number(), z.boolean(), z.string()]).transform(String).pipe(text)).optional(),
      cwd: text.optional(),
      isolation: z.literal("off").optional(),
    }),
    remote: z.object({
      type: z
        .enum(["http", "streamable-http", "streamableHttp", "sse"], 'expected "stdio", "http" or "sse"')
        .optional()
        .transform((type) => (type === "sse" ? "sse" : "http")),
      url: text.pipe(url),
      headers: z.record(z.string(), text.pipe(z.string().regex(/^[\t -~]*$/, "expected one line of ASCII"))).optional(),
    }),
  };
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    const place = /line \d+ column \d+/.exec(describeError(error))?.[0];
    throw new McpError("invalid_config", `The MCP configuration is not JSON${place ? `, at ${place}` : ""}`);
  }
}

function check<Value>(schema: z.ZodType<Value>, value: unknown, at: string[]): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${[...at, ...path].join(".") || "top"}: ${message}`);
  throw new McpError("invalid_config", `The MCP configuration is wrong at ${problems.join("; ")}`);
}
