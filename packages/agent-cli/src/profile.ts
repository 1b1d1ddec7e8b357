// What Fairlead must know of another program in order to run it. It is all data.
import { isAbsolute } from "node:path";
import { type Agrees, attempt } from "@fairlead/internals";
import { APIS, type Api } from "@fairlead/llm-sse-bridge";
import { z } from "zod";

/**
 * Text, or an object that is written as JSON. In it these are replaced: `{state}`, the program's own folder; `{cwd}`;
 * `{url}` and `{token}`, of the bridge; `{model}`; `{id}`, of the conversation; `{hook}`, a shell command, or
 * `{hook_url}`, which takes a POST with `{hook_token}` as its `authorization`; `{login}`, a
 * folder; `{no_proxy}`, as commands have it; and `{instructions}` and `{prompt}`. `{name:json}` gives the value in quotes.
 */
export type Template = string | { [key: string]: unknown };

/**
 * The part of a settings file that the program gets. Text is left out unless a shape names it, since any text may be a
 * credential. Numbers and booleans pass wherever a shape leads. A list's shape is that of each item.
 *
 * - `true`: the value, with all that is in it. A URL loses its login and query.
 * - `"command"`: a stand-in for this command and the `args` and `env` beside it. The real one runs out of the agent's sight.
 * - `false`: the object that has this key cannot work without it, and is left out with a warning.
 * - An object: a shape for each key, where `*` is any other. `.` is for text in the object's place: `true` keeps it,
 *   and any other shape takes it for the path of a plugin's file that has that shape.
 */
export type Shape = boolean | "command" | { [key: string]: Shape };

/** What one concern adds to the program's start. */
export type ProfilePart = {
  args?: Template[] | undefined;
  env?: Record<string, Template> | undefined;
  /** Written into `{state}`, by relative path. One that starts with `~/` goes into the sandbox's own home, if it has one. */
  files?: Record<string, Template> | undefined;
  /** In `always`, `apis` or `login`: patterns for the user's arguments, one a line, each with why a match is refused. */
  refuses?: Record<string, string> | undefined;
};

/** Whole argument lists. The word `{options}` stands for the arguments of the parts, and then the user's. */
type Commands = { start: string[]; resume: string[] };

/**
 * The program must read its task from stdin, take its endpoint and state folder from flags, variables or a file, and be
 * able to go on with a conversation from that folder. It must send each tool's result back under the model's id for the
 * call. `resolveProfile("claude")` gives a profile to start from.
 */
export type AgentProfile = {
  /** For messages, and for the folder that keeps a login. */
  name: string;
  /** Found on `PATH`. */
  command: string;
  /** How to get it, for the message that says it is missing. */
  install?: string | undefined;
  /** As `--version` prints them. Any other gets a warning. */
  testedVersions?: string[] | undefined;
  /** For one task, which the program reads from its stdin. */
  headless: Commands;
  /**
   * For its own terminal UI. `prompt` is added when it is to begin with a message, which is otherwise dealt with headless.
   * `interrupted` matches the line that it writes into its conversation when the user stops a call. With `needsOwn`
   * it gets a controlling terminal of its own, where util-linux's `script` is installed.
   */
  terminal?:
    | (Commands &
        ProfilePart & {
          prompt?: string[] | undefined;
          interrupted?: string | undefined;
          needsOwn?: boolean | undefined;
        })
    | undefined;
  always?: ProfilePart | undefined;
  /** For each API that it can speak: how to point it at the bridge. The first is the default. */
  apis: Partial<Record<Api, ProfilePart>>;
  /** Used when a model is named. */
  model: ProfilePart;
  /** It has a default model of its own. */
  choosesModel?: boolean | undefined;
  /** Adds to its system prompt. Without this, the text goes before the first message. */
  instructions?: ProfilePart | undefined;
  /** Installs `{hook}` or `{hook_url}` for the hooks of Claude Code's protocol. One that fails must block its call. */
  hooks?:
    | (ProfilePart & {
        /** The tools that fire them. Default: all. */
        tools?: string[] | undefined;
        /** It fires `StopFailure` when it gives up on a turn. */
        hasStopFailure?: boolean | undefined;
        /** Matches an argument that would replace the hooks or turn them off. With `login`, such a one is refused. */
        lostWith?: string | undefined;
      })
    | undefined;
  /** In place of `apis`, when it signs in by itself. Each of `links` in `{state}` leads to that name in `{login}`. */
  login?: (ProfilePart & { hosts: string[]; links?: string[] | undefined }) | undefined;
  /** The files and folders in `{state}` that hold its conversation. A `.jsonl` file must only ever be added to. */
  conversation: string[];
  /** How the name of the main conversation's file ends, if sub-agents have files of their own. It may hold `{id}`. */
  mainFile?: string | undefined;
  /** Text that each line with a reply holds, if other lines of that file can name a call before its reply is there. */
  replyLine?: string | undefined;
  /** Text that marks such a line as one that the provider refuses unless another follows. At the file's end, it is cut off. */
  leadingLine?: string | undefined;
  /** The request header that has `{id}`. In a sub-agent's request, `threadHeader` says which one it is. */
  idHeader?: string | undefined;
  threadHeader?: string | undefined;
  /** The first rule whose header is there, and matches, says what a request is. With none, it is a turn if it offers tools. */
  requests?:
    | { is: "turn" | "compaction" | "subagent" | "side"; header: string; matches?: string | undefined }[]
    | undefined;
  /** Its tools that change nothing; and those that only wait for a sub-agent. */
  readOnlyTools?: string[] | undefined;
  delegatingTools?: string[] | undefined;
  /** The user's own files for this program. */
  user?:
    | {
        /** Their folder: `below` what the variable names, or else this path in the home. */
        variable?: string | undefined;
        below?: string | undefined;
        folder: string;
        /**
         * Files that the other fields can name, each made `of` several places: `.` for their folder, a path from the project, or
         * JSON. A folder gives its `files`, and has `shown` too. A later value wins, but lists at the top add up.
         */
        layers?: { files: string[]; of: Record<string, string[]> } | undefined;
        /** For each name, the flags or the `$VARIABLE` whose value `{name}` stands for in the fields below. Else it is empty. */
        choices?: Record<string, string[]> | undefined;
        /** Where in `{state}` the program looks for them. Default: at its top. */
        into?: string | undefined;
        /** Files and folders that it may read. A name may be `*`. Within them, names that start with a dot are hidden. */
        shown: string[];
        /** The same, for paths in the home. */
        shownInHome?: string[] | undefined;
        /** What only the commands in their settings may read, beside the scripts that those name. */
        scripts?: string[] | undefined;
        /** JSON or TOML files, of which it gets a part. A name may be `*`. One within `shown` is covered by its copy. */
        settings?: Record<string, Shape> | undefined;
        /** The variables under `key` in that file. A command of theirs gets those that it or its script names. */
        commandEnv?: { file: string; key: string; except: string } | undefined;
        /**
         * For each API: the dotted keys by which settings name a server, where `env` is also the environment. A value that
         * matches `maker` is no gateway. `files` are in their folder. Each of `elsewhere` is a path from the project, or JSON.
         * The program gets the variables of their `env` that match `models`, each from the last place that has it.
         */
        gateways?:
          | Partial<
              Record<
                Api,
                {
                  files: string[];
                  elsewhere?: string[] | undefined;
                  keys: string[];
                  maker: string;
                  models?: string | undefined;
                }
              >
            >
          | undefined;
        /**
         * What its own sandbox keeps commands from reading. Each value of the settings, found as for `gateways`, is a line of its keys
         * and itself, with tabs between. If a line matches `when`, the first key of `paths` that matches a line turns it into
         * a pattern to hide, as in `String.replace`. It is absolute, or starts with `~`, or is as in a `.gitignore`.
         * `writes` gives in the same way what must not be changed, and `own` adds the patterns of its settings in a project.
         */
        denials?:
          | {
              files: string[];
              elsewhere?: string[] | undefined;
              when?: string | undefined;
              paths: Record<string, string>;
              writes?: Record<string, string> | undefined;
              own?: string[] | undefined;
            }
          | undefined;
        /** Files that name further ones to show, each with a pattern whose first group is such a path. For `layers`, it ends there. */
        imports?: Record<string, string> | undefined;
        /** A shape for each key that may hold a credential, in the front matter of any Markdown file that it sees. */
        frontMatter?: Record<string, Shape> | undefined;
        /** Files within `shown` that it gets without the lines that match. */
        omittedLines?: Record<string, string> | undefined;
        /** Matches each plugin's folder. A plugin's remote servers are in its `.mcp.json`. */
        plugins?: string | undefined;
        /** Each part is used unless their folder has that path. */
        unless?: Record<string, ProfilePart> | undefined;
        /** Their MCP servers are under `key` in these files, and go to the same place in the program's own. */
        servers?:
          | {
              files: string[];
              key: string;
              /** Unless `variable` is set, the files are in the home itself. */
              isInHome?: boolean | undefined;
              /** The key that has more by a project's path; and there, the key that lists those which are turned off. */
              projects?: string | undefined;
              disabled?: string | undefined;
              /** What a server's variables and headers are called, if not so. */
              env?: string | undefined;
              headers?: string | undefined;
            }
          | undefined;
      }
    | undefined;
};

const texts = z.array(z.string());
const header = z.string().regex(/^[a-z0-9-]+$/, "must be a header's name in lower case");
const pattern = z.string().refine((text) => attempt(() => new RegExp(text)), "must be a regular expression");
export const innerPath: z.ZodString = z
  .string()
  .min(1)
  .refine((path) => !isAbsolute(path) && !path.split("/").includes(".."), "must be a relative path without ..");
const template = z.union([z.string(), z.record(z.string(), z.unknown())]);
const shape: z.ZodType<Shape> = z.lazy(() => z.union([z.boolean(), z.literal("command"), z.record(z.string(), shape)]));
const part = z.strictObject({
  args: z.array(template).optional(),
  env: z.record(z.string(), template).optional(),
  files: z.record(innerPath, template).optional(),
  refuses: z.record(pattern, z.string()).optional(),
});
const command = texts.refine((args) => args.includes("{options}"), 'must hold "{options}"');
const commands = z.strictObject({ start: command, resume: command });

const schema = z.strictObject({
  name: z.string().regex(/^\w[\w.-]*$/, "must be letters, digits, dots and dashes"),
  command: z.string().min(1),
  install: z.string().optional(),
  testedVersions: texts.optional(),
  headless: commands,
  terminal: commands
    .extend({
      ...part.shape,
      prompt: texts.optional(),
      interrupted: pattern.min(1).optional(),
      needsOwn: z.boolean().optional(),
    })
    .optional(),
  always: part.optional(),
  apis: z.partialRecord(z.enum(APIS), part).refine((apis) => Object.keys(apis).length > 0, "must name an API"),
  model: part,
  choosesModel: z.boolean().optional(),
  instructions: part.optional(),
  hooks: part
    .extend({ tools: texts.optional(), hasStopFailure: z.boolean().optional(), lostWith: pattern.optional() })
    .optional(),
  login: part.extend({ hosts: texts, links: z.array(innerPath).optional() }).optional(),
  conversation: z.array(innerPath).min(1),
  mainFile: z.string().optional(),
  replyLine: z.string().optional(),
  leadingLine: z.string().optional(),
  idHeader: header.optional(),
  threadHeader: header.optional(),
  requests: z
    .array(
      z.strictObject({ is: z.enum(["turn", "compaction", "subagent", "side"]), header, matches: pattern.optional() }),
    )
    .optional(),
  readOnlyTools: texts.optional(),
  delegatingTools: texts.optional(),
  user: z
    .strictObject({
      variable: z.string().optional(),
      below: innerPath.optional(),
      folder: innerPath,
      layers: z.strictObject({ files: z.array(innerPath), of: z.record(innerPath, texts) }).optional(),
      choices: z.record(z.string(), texts).optional(),
      into: innerPath.optional(),
      shown: z.array(innerPath),
      shownInHome: z.array(innerPath).optional(),
      scripts: z.array(innerPath).optional(),
      settings: z.record(innerPath, shape).optional(),
      commandEnv: z.strictObject({ file: innerPath, key: z.string(), except: pattern }).optional(),
      gateways: z
        .partialRecord(
          z.enum(APIS),
          z.strictObject({
            files: z.array(innerPath),
            elsewhere: texts.optional(),
            keys: texts,
            maker: pattern,
            models: pattern.optional(),
          }),
        )
        .optional(),
      denials: z
        .strictObject({
          files: z.array(innerPath),
          elsewhere: texts.optional(),
          when: pattern.optional(),
          paths: z.record(pattern, z.string()),
          writes: z.record(pattern, z.string()).optional(),
          own: texts.optional(),
        })
        .optional(),
      imports: z.record(innerPath, pattern).optional(),
      frontMatter: z.record(z.string(), shape).optional(),
      omittedLines: z.record(innerPath, pattern).optional(),
      plugins: innerPath.optional(),
      unless: z.record(innerPath, part).optional(),
      servers: z
        .strictObject({
          files: z.array(innerPath),
          key: z.string(),
          isInHome: z.boolean().optional(),
          projects: z.string().optional(),
          disabled: z.string().optional(),
          env: z.string().optional(),
          headers: z.string().optional(),
        })
        .optional(),
    })
    .optional(),
});
true satisfies Agrees<AgentProfile, z.infer<typeof schema>>;

export const profileSchema: z.ZodType<AgentProfile> = schema
  .refine(({ login, hooks }) => !login || hooks, { path: ["login"], error: "needs hooks, since no request is seen" })
  .refine(({ headless, idHeader }) => idHeader ?? !headless.resume.join().includes("{id}"), {
    path: ["idHeader"],
    error: "is needed for {id}",
  });

/** Only the names in `values` are replaced, so other braces stay as they are. */
export function fill(given: Template, values: Readonly<Record<string, string>>): string {
  const replace = (text: string, quote: (value: string) => string): string =>
    text.replace(/\{(\w+)(:json)?\}/g, (whole, name: string, isJson?: string) => {
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      return value === undefined ? whole : quote(isJson ? JSON.stringify(value) : value);
    });
  if (typeof given === "string") return replace(given, String);
  return replace(JSON.stringify(given), (value) => JSON.stringify(value).slice(1, -1));
}
