import { basename, resolve, sep } from "node:path";
import { homeFolder } from "@fairlead/internals";
import { z } from "zod";
import { McpError } from "../errors.ts";
import { parseJsonc } from "./jsonc.ts";
import { knownFields, type McpServerRights, rightsSchema, switchSchema } from "./rights.ts";
import { serversInSettings } from "./settings-file.ts";

/** An unknown field is refused. A tool list may have up to 1,000 pages. */
export type McpServerConfig = McpServerRights &
  (
    | {
        type?: "stdio";
        command: string;
        args?: string[];
        env?: Record<string, string>;
        /** A file of `NAME=value` lines, which `env` overrides. It is read each time that the server starts. */
        envFile?: string;
        cwd?: string;
        isolation?: "off";
      }
    | { type?: "http" | "sse"; url: string; headers?: Record<string, string> }
  );

export interface McpConfigOptions {
  env?: Record<string, string | undefined>;
  /** What `${workspaceFolder}` means. Default: the current folder. */
  workspaceFolder?: string;
  /** With it, a bad entry is left out and reported. Without it, that is an error. */
  onSkipped?(this: void, server: string, message: string): void;
}

const VARIABLE = /\$\{([^{}]*?)(?::-([^}]*))?\}/g;
/** As Copilot and Gemini write it. Within other text, a dollar sign is more likely meant as it stands. */
const BARE_VARIABLE = /^((?:Bearer|Basic|[Tt]oken) )?\$([A-Z_][A-Z\d_]*)$/;
const serversSchema = z.record(z.string().min(1), z.unknown()).optional();
const inputsSchema = z.array(z.object({ id: z.string(), default: z.string().optional() })).catch([]);
const fileSchema = knownFields({ mcpServers: serversSchema, servers: serversSchema, inputs: inputsSchema }, [
  "$schema",
  "globalShortcut",
  "preferences",
  "theme",
]);

/**
 * Reads the JSON that MCP clients share, with comments, and fills in its variables. A field that may narrow a server's
 * rights is honoured or refused. No error quotes a value, since it may be a secret.
 */
export function parseMcpConfig(json: string, options: McpConfigOptions = {}): Record<string, McpServerConfig> {
  const file = parseJsonc(json);
  const settings = serversInSettings(file);
  const { inputs, ...lists } = settings
    ? {
        inputs: inputsSchema.parse(settings.inputs),
        [settings.field]: check(serversSchema, settings.servers, [settings.field]),
      }
    : serversIn(file);
  const schemas = serverSchemas(options, inputs);
  const read = (field: string, name: string, given: unknown): [string, McpServerConfig][] => {
    const written = check(z.looseObject({}), given, [field, name]);
    const fields = settings?.translate(name, written) ?? written;
    if (typeof fields === "string") throw wrong([`${field}.${name}: ${fields}`]);
    const { serverUrl, httpUrl, ...rest } = fields;
    const address = httpUrl ?? serverUrl;
    // Cline's name for the type.
    const typed = rest.type ?? rest.transportType;
    const type = typeof typed === "string" ? typed.trim().toLowerCase() : typed;
    if (type === undefined && "command" in rest && (address ?? rest.url) !== undefined)
      throw wrong([`${field}.${name}: it has a command and a URL, so give its "type"`]);
    return enabledServers({ [name]: { ...(address !== undefined && { url: address }), ...rest, type } }, field).map(
      ({ entry, rights }) => {
        const isRemote = type === undefined ? "url" in entry : type !== "stdio" && type !== "local";
        return [name, { ...check(isRemote ? schemas.remote : schemas.stdio, entry, [field, name]), ...rights }];
      },
    );
  };
  const entries = Object.entries(lists).flatMap(([field, list]) =>
    Object.entries({ ...list }).flatMap(([name, entry]) => {
      try {
        return read(field, name, entry);
      } catch (error) {
        if (!options.onSkipped || !(error instanceof McpError)) throw error;
        options.onSkipped(name, error.message);
        return [];
      }
    }),
  );
  return Object.fromEntries(entries);
}

function serversIn(file: unknown): z.infer<typeof fileSchema> {
  const lists = check(fileSchema, file, []);
  const { mcpServers, servers } = lists;
  const twice = Object.keys(servers ?? {}).find((name) => Object.hasOwn(mcpServers ?? {}, name));
  if (twice !== undefined) throw wrong([`servers.${twice}: it is in mcpServers too`]);
  if (!mcpServers && !servers) throw wrong(['mcpServers: expected this field, or "servers"']);
  return lists;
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

function serverSchemas(
  { env = process.env, workspaceFolder = "." }: McpConfigOptions,
  inputs: z.infer<typeof inputsSchema>,
): Record<"stdio" | "remote", z.ZodType<McpServerConfig>> {
  const folder = resolve(workspaceFolder);
  const editors = new Map([
    ...["workspaceFolder", "workspaceRoot", "cwd"].map((name) => [name, folder] as const),
    ["workspaceFolderBasename", basename(folder)],
    ["userHome", homeFolder()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  const text = z.string().transform((template, context) =>
    template.replace(VARIABLE, (whole, inner: string, fallback: string | undefined) => {
      const [, kind = "env", id = ""] = /^(?:(\w+):)?(.*)$/s.exec(inner) ?? [];
      // Nobody is there to be asked for an input, so it comes from the variable of its name.
      const name = kind === "input" ? id.replace(/\W/g, "_").toUpperCase() : id;
      if (["config", "command", "workspaceFolder"].includes(kind))
        context.addIssue(`only an editor knows \${${kind}:…}`);
      else if (editors.has(inner)) return editors.get(inner) ?? "";
      // Anything else may be meant for a shell.
      if (!["env", "input"].includes(kind) || !/^[A-Za-z_]\w*$/.test(name)) return whole;
      const other = kind === "input" ? inputs.find((input) => input.id === id)?.default : fallback;
      const value = other === undefined ? env[name] : env[name] || other;
      if (value === undefined) context.addIssue(`the variable ${name} is not set`);
      return value ?? "";
    }),
  );
  const scalar = z.union([z.number(), z.boolean(), z.string()], "expected a string").transform(String);
  const setting = scalar.transform((value) => value.replace(BARE_VARIABLE, "$1${$2}")).pipe(text);
  const path = text.transform((value) => value.replace(/^~(?=\/|$)/, () => homeFolder()));
  const url = z
    .url({ protocol: /^https?$/, error: "expected an http or https URL" })
    .refine((value) => !URL.parse(value)?.username && !URL.parse(value)?.password, 'put credentials in "headers"');
  return {
    stdio: z.object({
      command: path.pipe(z.string().min(1)),
      args: z.array(scalar.pipe(text)).optional(),
      env: z.record(z.string(), setting).optional(),
      envFile: path.optional(),
      cwd: path.optional(),
      isolation: z.literal("off").optional(),
    }),
    remote: z.object({
      type: z
        .enum(
          ["http", "streamable-http", "streamable_http", "streamablehttp", "sse"],
          'expected "stdio", "http" or "sse"',
        )
        .optional()
        .transform((type) => (type === "sse" ? "sse" : "http")),
      url: text.pipe(url),
      envFile: z.never("only a stdio server can have one").optional(),
      headers: z
        .record(z.string(), setting.pipe(z.string().regex(/^[\t -~]*$/, "expected one line of ASCII")))
        .optional(),
    }),
  };
}

function check<Value>(schema: z.ZodType<Value>, value: unknown, at: string[]): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${[...at, ...path].join(".") || "top"}: ${message}`);
  throw wrong(problems);
}

function wrong(problems: readonly string[]): McpError {
  return new McpError("invalid_config", `The MCP configuration is wrong at ${problems.join("; ")}`);
}
