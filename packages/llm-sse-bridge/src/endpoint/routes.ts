import { DIALECTS } from "../apis/dialects.ts";
import { JSON_TYPE } from "../apis/http-shape.ts";
import { BridgeError, oneLine } from "../errors.ts";
import type { Api } from "../upstream.ts";
import type { Answer, EndpointOptions } from "./answer.ts";

export type Route = "call" | "count" | "models";

/** Throws `unknown_route`. With `isAnyBase`, whatever comes before the API's own part of the path is accepted. */
export function routeOf({ upstream, models }: EndpointOptions, method: string, path: string, isAnyBase = false): Route {
  const { base, route, countRoute } = DIALECTS[upstream.api].http;
  const is = (own: string): boolean => (isAnyBase ? path.endsWith(own) : path === base + own);
  if (method === "POST" && is(route)) return "call";
  if (method === "POST" && countRoute && is(countRoute)) return "count";
  if (method === "GET" && models && is("/v1/models".slice(base.length))) return "models";
  throw new BridgeError("unknown_route", `This bridge serves POST ${base}${route}, not ${method} ${oneLine(path, 80)}`);
}

export function modelList(api: Api, models: readonly string[] = []): Answer & { body: string } {
  const list = DIALECTS[api].http.modelList(models);
  return { status: 200, headers: { "content-type": JSON_TYPE }, body: JSON.stringify(list) };
}
