import { messageOf, parseExactly } from "@fairlead/internals";
import { z } from "zod";
import { responseHeaders } from "../apis/http-shape.ts";
import {
  BridgeError,
  oneLine,
  restoreError,
  type StoredError,
  storedErrorSchema,
  storeError,
  toBridgeError,
} from "../errors.ts";
import { isObject, type JsonObject, parseObject } from "../json.ts";
import { applyPatch, diff } from "../patch.ts";
import { pieceDecoder } from "../relay/body-text.ts";
import { APIS, type Api, type ModelResponse, type Upstream } from "../upstream.ts";
import { firstDifference } from "./first-difference.ts";

/** A recording has one line of JSON for each call: its API, its request as a patch to the last, and its outcome. */
interface Outcome {
  response?: { status: number; headers: Record<string, string>; body: string } | undefined;
  /** Instead of the response, or after the part of it that came. */
  error?: StoredError | undefined;
}

const LINE_START = '{"api":';

export interface RecordOptions {
  path: string;
  /** Adds to the file instead of replacing it. */
  append?: boolean | undefined;
}

/**
 * Writes each call to a file as it ends, except those that the client abandoned. Throws if the file cannot be written.
 * Each is a line of JSON with the prompt and the reply, so only its owner can read the file.
 */
export function record(upstream: Upstream, { path, append = false }: RecordOptions): Upstream {
  const { api } = upstream;
  const { appendFileSync } = process.getBuiltinModule("node:fs");
  // Synchronous, so that lines keep the order that their patches rely on, and none is pending at exit.
  const writing = (write: () => void): void => {
    try {
      write();
    } catch (cause) {
      throw new BridgeError("host_failed", `Cannot write the recording: ${messageOf(cause)}`, { cause });
    }
  };
  writing(() => prepareFile(path, append));
  let previous: unknown;

  return {
    api,
    async call(request, { signal } = {}) {
      const asked = parseExactly(JSON.stringify(request.body));
      const save = (outcome: Outcome): void => {
        if (signal?.aborted) return;
        const line = `${JSON.stringify({ api, request: diff(previous, asked), ...outcome })}\n`;
        writing(() => appendFileSync(path, line, { mode: 0o600 }));
        previous = asked;
      };
      let response: ModelResponse;
      try {
        response = await upstream.call(request, { signal });
      } catch (thrown) {
        save({ error: storeError(toBridgeError(thrown)) });
        throw thrown;
      }
      return { ...response, body: tee(response, save) };
    },
  };
}

/** Leaves a private file that ends with a whole line, if it has any. */
function prepareFile(path: string, append: boolean): void {
  const fs = process.getBuiltinModule("node:fs");
  fs.writeFileSync(path, "", { flag: append ? "a" : "w", mode: 0o600 });
  const stats = fs.statSync(path);
  if (!stats.isFile()) return;
  if (stats.mode & 0o077 && stats.uid === process.getuid?.()) fs.chmodSync(path, 0o600);
  const bytes = fs.readFileSync(path);
  const end = bytes.lastIndexOf("\n") + 1;
  const last = bytes.toString("utf8", end);
  if (last === "") return;
  const isTorn = LINE_START.startsWith(last.slice(0, LINE_START.length)) && !parseObject(last);
  if (isTorn) fs.truncateSync(path, end);
  else fs.appendFileSync(path, "\n");
}

async function* tee(
  { status, headers, body }: ModelResponse,
  save: (outcome: Outcome) => void,
): AsyncGenerator<string> {
  const decode = pieceDecoder();
  const response = { status, headers: responseHeaders(headers), body: "" };
  let error: StoredError | undefined;
  try {
    for await (const piece of body) {
      const text = decode(piece);
      response.body += text;
      yield text;
    }
  } catch (thrown) {
    error = storeError(toBridgeError(thrown));
    throw thrown;
  } finally {
    save({ response, error });
  }
}

export interface ReplayOptions {
  path: string;
  /**
   * `request`, the default, answers with the first unused call whose request is equal.
   * `order` answers with the next call whatever is asked, for tools whose output differs from run to run.
   */
  match?: "request" | "order" | undefined;
  /**
   * Top-level request fields that may differ. Default: `prompt_cache_key`, `user`, `safety_identifier` and `metadata`.
   */
  ignore?: readonly string[] | undefined;
  /** Text that may differ, such as a date. It is taken out of each string of both requests before they are compared. */
  ignoreText?: RegExp | undefined;
}

interface Recorded extends Outcome {
  api: Api;
  body: JsonObject;
  line: number;
}

/**
 * Answers from a recording, with no network. Rejects with `invalid_option` if the file is not one. The file may have
 * 512 MiB, and each call in it is used once. If none matches a request, the error says where they differ.
 */
export async function replay(options: ReplayOptions): Promise<Upstream> {
  const { path, match = "request", ignore = ["prompt_cache_key", "user", "safety_identifier", "metadata"] } = options;
  const unused = await readRecording(path);
  const total = unused.length;
  const api = unused[0]?.api;
  if (!api) throw new BridgeError("invalid_option", `The recording ${path} holds no calls; record it again`);
  const pattern = options.ignoreText && new RegExp(options.ignoreText, `${options.ignoreText.flags.replace("g", "")}g`);
  const compared = (body: Readonly<JsonObject>): unknown => {
    const kept = Object.fromEntries(Object.entries(body).filter(([key]) => !ignore.includes(key)));
    return pattern ? withoutText(kept, pattern) : kept;
  };

  return {
    api,
    async call(request, { signal } = {}) {
      signal?.throwIfAborted();
      const [next] = unused;
      if (!next) throw new BridgeError("replay_mismatch", `All ${total} calls of ${path} are used; record it again`);
      const asked = compared(request.body);
      const differs = ({ body }: Recorded): string | undefined => firstDifference(compared(body), asked);
      const found = match === "order" ? next : unused.find((call) => differs(call) === undefined);
      if (!found) {
        throw new BridgeError(
          "replay_mismatch",
          `The request differs from call ${next.line} of ${path} ${differs(next)}`,
        );
      }
      unused.splice(unused.indexOf(found), 1);
      const { response, error } = found;
      function* body(): Generator<string> {
        yield response?.body ?? "";
        if (error) throw restoreError(error);
      }
      if (response) return { ...response, body: body() };
      throw restoreError(error as StoredError);
    },
  };
}

function withoutText(value: unknown, pattern: RegExp): unknown {
  if (typeof value === "string") return value.replace(pattern, "");
  if (Array.isArray(value)) return value.map((item) => withoutText(item, pattern));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutText(item, pattern)]));
}

/** About the longest string that Node can hold. */
const MAX_RECORDING_MIB = 512;

async function readRecording(path: string): Promise<Recorded[]> {
  const schema = z
    .object({
      api: z.enum(APIS),
      request: z.unknown(),
      response: z
        .object({ status: z.int().min(200).max(599), headers: z.record(z.string(), z.string()), body: z.string() })
        .optional(),
      error: storedErrorSchema().optional(),
    })
    .refine(({ response, error }) => response ?? error, "It has neither a response nor an error");
  const calls: Recorded[] = [];
  let line = 0;
  try {
    const { readFile, stat } = process.getBuiltinModule("node:fs/promises");
    if ((await stat(path)).size > MAX_RECORDING_MIB * 2 ** 20)
      throw new RangeError(`It is over the limit of ${MAX_RECORDING_MIB} MiB`);
    const text = await readFile(path, "utf8");
    for (const json of text.split("\n")) {
      line++;
      if (json.trim() === "") continue;
      const { request, ...call } = schema.parse(parseExactly(json.trim()));
      const body = applyPatch(calls.at(-1)?.body, request);
      if (!isObject(body)) throw new TypeError("Its request is not an object");
      calls.push({ ...call, body, line });
    }
  } catch (cause) {
    const reason = oneLine(cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause));
    const place = line === 0 ? path : `${path}, line ${line}`;
    throw new BridgeError("invalid_option", `Cannot read the recording ${place}: ${reason}`, { cause });
  }
  return calls;
}
