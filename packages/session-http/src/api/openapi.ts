import { z } from "zod";
import { type Route, ROUTES } from "./routes.ts";
import { errorReply } from "./schemas.ts";

const ERROR = { description: "A refusal or a failure", content: json({ $ref: "#/components/schemas/Error" }) };
const LAST_EVENT_ID = { name: "Last-Event-ID", in: "header", schema: { type: "integer", minimum: 0 } };

/** OpenAPI 3.1. The handler serves it at `/openapi.json`. */
export function openApiDocument({ basePath = "" }: { basePath?: string } = {}): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [name, route] of Object.entries<Route>(ROUTES))
    (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {})[route.method] = describeRoute(name, route);
  return {
    openapi: "3.1.0",
    info: { title: "Fairlead sessions", version: "1" },
    servers: [{ url: basePath || "/" }],
    security: [{ bearer: [] }],
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      schemas: { Error: toJsonSchema(errorReply) },
    },
    paths,
  };
}

function describeRoute(operationId: string, { method, path, summary, input, status, reply }: Route): object {
  const inPath = Array.from(path.matchAll(/:(\w+)/g), ([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries<z.ZodType>(method === "get" ? (input?.shape ?? {}) : {}).map(([name, field]) => ({
    name,
    in: "query",
    schema: toJsonSchema(field),
  }));
  const isStream = operationId === "events";
  const schema = toJsonSchema(reply);
  const success = isStream
    ? { description: "Each event's data is JSON of this schema", content: { "text/event-stream": { schema } } }
    : { description: "Done", content: operationId === "patch" ? { "text/x-diff": { schema } } : json(schema) };
  const requestBody = method === "post" &&
    input && { required: !input.safeParse({}).success, content: json(toJsonSchema(input)) };
  return {
    operationId,
    summary,
    parameters: [...inPath, ...inQuery, ...(isStream ? [LAST_EVENT_ID] : [])],
    ...(requestBody && { requestBody }),
    responses: { [status]: success, default: ERROR },
  };
}

function json(schema: object): object {
  return { "application/json": { schema } };
}

/** As input, so that a reply's schema allows the fields that a later release may add. */
function toJsonSchema(schema: z.ZodType): object {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}
