import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { messageOf } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { checkApi } from "../apis/http-shape.ts";
import { serveOnLoopback } from "../endpoint/listen.ts";
import { BridgeError } from "../errors.ts";
import { asText, type JsonObject, parseObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { type Conversation, readConversation } from "./history.ts";
import { createJudge, type ScriptedProfile } from "./judge.ts";
import { perform, sendError } from "./perform.ts";
import type { Step } from "./step.ts";

export interface ScriptedRequest extends Conversation {
  api: Api;
  /** Without the messages that the `ollama` profile dropped. */
  body: JsonObject;
  /** The body as it was sent. */
  rawBody: string;
  headers: IncomingHttpHeaders;
  /** How many assistant messages the history holds. */
  turn: number;
  /** Why the request was refused without reaching the script. */
  refusal: string | undefined;
  /** Becomes true if the client closes the connection before the answer is whole. */
  clientLeft: boolean;
}

/** A string is a step with just that text. `signal` aborts when the connection closes. */
type Responder = (request: ScriptedRequest, context: { signal: AbortSignal }) => Step | string | Promise<Step | string>;

/** A list is used up in order, one entry for each request that is not refused. */
export type Script = readonly (Step | string | Responder)[] | Responder;

export interface ScriptedModelOptions {
  script: Script;
  /** Which API `baseUrl` is for. Default `openai-chat`. All three are served. A profile serves only its own, and its first is the default. */
  api?: Api;
  /** Enforces this provider's rules, and refuses as it does. Default: none. */
  profile?: ScriptedProfile;
  /**
   * In tokens of input. Needs a `profile`. Default: no limit, or 4,096 for `ollama`. A token is four characters of the
   * prompt's JSON, and an image 1,000.
   */
  contextWindow?: number;
  /** If given, a request without it gets 401. */
  apiKey?: string;
  /** Default: any that is free. */
  port?: number;
  /** False keeps `requests` empty, for long runs. Default true. */
  keepRequests?: boolean;
}

export interface ScriptedModel extends AsyncDisposable {
  readonly api: Api;
  /** The origin. */
  readonly url: string;
  /** For `httpUpstream` or the API's official SDK. */
  readonly baseUrl: string;
  /** In order of arrival, refused ones too. */
  readonly requests: readonly ScriptedRequest[];
  close(): Promise<void>;
}

/** A stand-in for a provider, on loopback. Like a real one, it refuses a history whose calls and results do not pair up. */
export async function startScriptedModel(options: ScriptedModelOptions): Promise<ScriptedModel> {
  const { apis, judge } = createJudge(options.profile, options.contextWindow);
  const { script, api: mainApi = apis[0] ?? "openai-chat", apiKey, port = 0, keepRequests = true } = options;
  checkApi(mainApi);
  if (!apis.includes(mainApi)) {
    throw new BridgeError(
      "invalid_option",
      `The profile "${options.profile}" serves ${apis.join(" and ")}, not ${mainApi}`,
    );
  }
  const requests: ScriptedRequest[] = [];
  let used = 0;
  let closed: Promise<void> | undefined;

  function nextStep(request: ScriptedRequest, signal: AbortSignal): ReturnType<Responder> {
    const entry = typeof script === "function" ? script : script[used++];
    if (entry === undefined) throw new Error(`it has ${script.length} steps, and this is request ${used}`);
    return typeof entry === "function" ? entry(request, { signal }) : entry;
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method, url = "" } = incoming;
    const rawBody = (await buffer(incoming)).toString();
    const api = apis.find((name) => url.split("?")[0] === DIALECTS[name].http.base + DIALECTS[name].http.route);
    const refuse = (status: number, code: string, message: string): void =>
      sendError(api ?? mainApi, response, { error: { status, code, message } });
    if (!api || method !== "POST") return refuse(404, "unknown_url", `Unknown route: ${method} ${url}`);
    const sent = parseObject(rawBody);
    if (!sent) return refuse(400, "invalid_json", "The body is not a JSON object");

    const whole = readConversation(api, sent);
    const { body, refusal: error, style } = judge({ ...whole, api, body: sent, rawBody, headers });
    const conversation = body === sent ? whole : readConversation(api, body);
    const turn = conversation.history.filter(({ role }) => role === "assistant").length;
    const givenKey =
      (api === "anthropic-messages" && headers["x-api-key"]) || headers.authorization?.slice("Bearer ".length);
    const isWrongKey = apiKey !== undefined && givenKey !== apiKey;
    const refusal = isWrongKey ? "Incorrect API key" : error?.message;
    const request = { ...conversation, api, body, rawBody, headers, turn, refusal, clientLeft: false };
    if (keepRequests) requests.push(request);
    if (refusal) return isWrongKey ? refuse(401, "invalid_api_key", refusal) : sendError(api, response, { error });

    const connection = new AbortController();
    const { signal } = connection;
    let wasCut = false;
    response.on("close", () => {
      if (response.writableEnded) return;
      request.clientLeft = !wasCut && !closed;
      connection.abort();
    });
    const cut = (): void => {
      wasCut = true;
      response.write("", () => response.socket?.destroySoon());
    };
    let step: Step | string;
    try {
      step = await nextStep(request, signal);
    } catch (error) {
      // Not a 500, which a client would try again.
      return refuse(400, "script_failed", `The script failed: ${messageOf(error)}`);
    }
    const inputTokens = Math.ceil(rawBody.length / 4);
    const stage = { api, body, response, signal, cut, turn, model: asText(body.model), inputTokens, ...style };
    await perform(typeof step === "string" ? { text: step } : step, stage);
  }

  const { url, stop } = await serveOnLoopback(port, serve);
  const close = (): Promise<void> => (closed ??= stop());
  return {
    api: mainApi,
    url,
    baseUrl: url + DIALECTS[mainApi].http.base,
    requests,
    close,
    [Symbol.asyncDispose]: close,
  };
}
