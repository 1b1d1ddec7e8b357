/** A router's prefix, Vertex's `publishers/anthropic/models/`, or all of an ARN up to its inference profile. */
const PATH = /^.*\//;
/** As in `global.anthropic.claude-opus-5-5`. */
const BEDROCK_PREFIX = /^(?:[a-z-]+\.)?(?:anthropic|openai)\./;
/** A router's variant, Bedrock's version, Vertex's alias, or Claude Code's mark for the long window. */
const VARIANT = /(?::(?:nitro|floor|online|thinking|exacto|beta)|-v\d(?::\d+)?(?::\d+k)?|@default|[@-]latest|\[1m\])+$/;
const DATE = /-(?:\d{8}|\d{4}-\d\d-\d\d)$/;

/** What a model's maker may call the model that a cloud or a router calls `id`, the most exact name first. */
export function makersIds(id: string): string[] {
  const bare = id.toLowerCase().replace(PATH, "").replace(BEDROCK_PREFIX, "").replace(VARIANT, "").replace("@", "-");
  // Routers write Claude's version with a dot, and some put it before the family.
  const name = bare.startsWith("claude-")
    ? bare.replaceAll(".", "-").replace(/^claude-(\d(?:-\d)?)-([a-z]+)/, "claude-$2-$1")
    : bare;
  return [id, name, name.replace(DATE, "")];
}
